import java.security.MessageDigest;
import java.util.*;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.*;

/** AES in three modes, HMAC, SHA-256 and Base64. */
public class Ciphers {
    public static void main(String[] args) throws Exception {
        byte[] key = new byte[32], data = new byte[1 << 16];
        new Random(4).nextBytes(data);
        long sum = 0;
        for (int round = 0; round < 1200; round++) {
            byte[] start = Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(data), 16);
            for (String mode : new String[] {"GCM", "CBC", "CTR"}) {
                Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
                SecretKeySpec secret = new SecretKeySpec(key, "AES");
                cipher.init(Cipher.ENCRYPT_MODE, secret, mode.equals("GCM") ? new GCMParameterSpec(128, start) : new IvParameterSpec(start));
                data = Arrays.copyOf(cipher.doFinal(data), data.length);
            }
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, "HmacSHA256"));
            sum += mac.doFinal(Base64.getDecoder().decode(Base64.getEncoder().encode(data)))[0];
        }
        System.out.println(sum);
    }
}
