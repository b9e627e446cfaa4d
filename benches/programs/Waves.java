/** Floating point: a Fourier transform, a stencil, the Mandelbrot set and the library's functions. */
public class Waves {
    static void transform(double[] real, double[] imaginary) {
        int n = real.length;
        for (int half = n / 2; half > 0; half /= 2) {
            for (int k = 0; k < half; k++) {
                double cos = Math.cos(Math.PI * k / half), sin = -Math.sin(Math.PI * k / half);
                for (int i = k; i < n; i += 2 * half) {
                    double x = real[i] - real[i + half], y = imaginary[i] - imaginary[i + half];
                    real[i] += real[i + half];
                    imaginary[i] += imaginary[i + half];
                    real[i + half] = x * cos - y * sin;
                    imaginary[i + half] = x * sin + y * cos;
                }
            }
        }
    }

    static float diffuse(float[][] from, float[][] to) {
        for (int y = 1; y < from.length - 1; y++) {
            for (int x = 1; x < from[y].length - 1; x++) {
                to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]) * 0.25f + 1;
            }
        }
        return to[5][5];
    }

    static int escape(double cx, double cy) {
        int steps = 0;
        for (double x = 0, y = 0; steps < 100 && x * x + y * y < 4; steps++) {
            double next = x * x - y * y + cx;
            y = 2 * x * y + cy;
            x = next;
        }
        return steps;
    }

    public static void main(String[] args) {
        float[][] one = new float[300][300], other = new float[300][300];
        double sum = 0;
        for (int round = 0; round < 600; round++) {
            double[] real = new double[8192], imaginary = new double[8192];
            for (int i = 0; i < real.length; i++) real[i] = Math.exp(-i * 1e-3) + Math.log(i + round + 1) + Math.pow(i, 0.3);
            transform(real, imaginary);
            for (int i = 0; i < 3; i++) sum += diffuse(one, other) + diffuse(other, one);
            for (int i = 0; i < 4000; i++) sum += escape(i * 6e-4 - 2, round * 2e-3);
            sum += real[1];
        }
        System.out.printf("%.5e%n", sum);
    }
}
