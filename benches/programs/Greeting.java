/** Start-up and nothing else. */
public class Greeting {
    public static void main(String[] args) {
        System.out.println("Hello");
    }
}
