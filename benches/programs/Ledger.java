import java.math.*;
import java.time.LocalDate;
import java.util.*;

/** Business arithmetic: BigDecimal, dates, formatting, and a cache that keeps a million entries alive. */
public class Ledger {
    public static void main(String[] args) {
        Map<String, BigDecimal> recent = new LinkedHashMap<String, BigDecimal>(16, 0.75f, true) {
            @Override protected boolean removeEldestEntry(Map.Entry<String, BigDecimal> eldest) { return size() > 1_000_000; }
        };
        Random random = new Random(5);
        BigDecimal total = BigDecimal.ZERO, rate = new BigDecimal("1.0375");
        long letters = 0;
        for (int i = 0; i < 2_500_000; i++) {
            LocalDate day = LocalDate.ofEpochDay(18_000 + random.nextInt(1500));
            BigDecimal amount = BigDecimal.valueOf(random.nextInt(1_000_000), 2).multiply(rate).setScale(2, RoundingMode.HALF_EVEN);
            total = total.add(recent.merge(day + "/" + random.nextInt(1200), amount, BigDecimal::add));
            if (i % 16 == 0) letters += String.format("%s %10.2f %d", day.getDayOfWeek(), amount, i).length();
        }
        System.out.println(total + " " + letters);
    }
}
