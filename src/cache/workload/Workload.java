package rjvm;

import java.io.*;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.*;
import java.math.*;
import java.net.*;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.text.*;
import java.time.*;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.*;
import java.util.jar.*;
import java.util.regex.*;
import java.util.stream.*;
import java.util.zip.*;

/**
 * Uses the parts of the class library that most programs use, so that a boot image can hold them ready. It prints a
 * digest of each part's results, which must be the same with and without the image. It writes only to its working
 * directory.
 */
public final class Workload {
    static final int ROUNDS = 14;
    static final StringBuilder results = new StringBuilder();
    static final List<String> WORDS = Arrays.asList(
        "the quick brown fox jumps over the lazy dog and runs to a caf\u00e9 in \u6771\u4eac 42 times".split(" "));

    interface Part { void run(int round) throws Throwable; }

    enum Level { LOW, MEDIUM, HIGH }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Label { String value(); Level level() default Level.LOW; }

    @Label("item")
    public static final class Item implements Comparable<Item>, Serializable {
        private static final long serialVersionUID = 1;
        public final List<String> tags = new ArrayList<>();
        @Label("name") public String name = "";
        public int weight;

        public Item() {}
        Item(String name) { this.name = name; weight = name.length(); tags.add(name); }
        public String getName() { return name; }
        public void setWeight(int weight) { this.weight = weight; }
        Level level() { return Level.values()[weight % 3]; }
        @Override public int compareTo(Item other) { return name.compareTo(other.name); }
        @Override public boolean equals(Object other) { return other instanceof Item && Objects.equals(name, ((Item) other).name); }
        @Override public int hashCode() { return Objects.hash(name, weight); }
        @Override public String toString() { return name; }
    }

    public static void main(String[] args) {
        System.out.println(Workload.class.getPackage().getName());
        perform("linking", 1, round -> Linking.run());
        perform("collections", ROUNDS, Workload::collections);
        perform("strings", ROUNDS, Workload::strings);
        perform("streams", ROUNDS, Workload::streams);
        perform("formats", ROUNDS, Workload::formats);
        perform("patterns", ROUNDS, Workload::patterns);
        perform("streams of bytes", ROUNDS, Workload::bytes);
        perform("files", ROUNDS, Workload::files);
        perform("archives", 4, Workload::archives);
        perform("resources", 4, Workload::resources);
        perform("numbers", ROUNDS, Workload::numbers);
        perform("time", ROUNDS, Workload::time);
        perform("reflection", ROUNDS, Workload::reflection);
        perform("threads", 4, Workload::threads);
        perform("old formats", 2, Workload::oldFormats);
        perform("modern", 1, round -> note(((Callable<?>) Class.forName("rjvm.Modern").getConstructor().newInstance()).call()));
        perform("security", 1, Workload::security);
        System.exit(0);
    }

    static void perform(String name, int rounds, Part part) {
        try {
            for (int round = 0; round < rounds; round++) part.run(round);
        } catch (Throwable failure) {
            note(failure.getClass());
            System.err.println(name + ": " + failure);
        }
        System.out.print(name);
        System.out.printf(" %d%n", results.toString().hashCode());
        System.out.println(results.length());
        results.setLength(0);
    }

    static void note(Object... values) {
        for (Object value : values) results.append(value).append(';');
    }

    static void collections(int round) {
        Random random = new Random(round);
        List<Item> items = new ArrayList<>();
        for (String word : WORDS) for (int i = 0; i < 3; i++) items.add(new Item(word + random.nextInt(20)));
        for (Map<String, Integer> map : Arrays.<Map<String, Integer>>asList(
                new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>(), new ConcurrentHashMap<>(), new Hashtable<>())) {
            for (Item item : items) {
                map.merge(item.name, 1, Integer::sum);
                map.putIfAbsent(item.name.toUpperCase(), map.getOrDefault("dog", 0));
                map.computeIfAbsent(item.name.substring(1), String::length);
                if (map.containsKey(item.name) && random.nextBoolean()) map.put(item.name, map.remove(item.name) + 1);
            }
            map.values().removeIf(count -> count > 3);
            map.forEach((key, value) -> items.get(0).tags.add(key));
            for (Map.Entry<String, Integer> entry : Collections.unmodifiableMap(map).entrySet()) entry.getKey().isEmpty();
            note(new HashMap<>(map).equals(map), new TreeMap<>(map).firstKey(), new TreeSet<>(map.keySet()).size());
        }
        for (Collection<Item> all : Arrays.<Collection<Item>>asList(new ArrayList<>(), new LinkedList<>(), new ArrayDeque<>(), new HashSet<>(),
                new LinkedHashSet<>(), new TreeSet<>(), new PriorityQueue<>(), new Stack<>(), new CopyOnWriteArrayList<>(), new ConcurrentLinkedQueue<>())) {
            all.addAll(items);
            for (Item item : items.subList(0, 5)) note(all.remove(item), all.add(item), all.contains(item));
            for (Iterator<Item> each = all.iterator(); each.hasNext(); ) each.next().level();
            note(all.toArray(new Item[0]).length, all.toString().length(), Collections.max(Collections.unmodifiableCollection(all)));
            if (all instanceof Queue) while (((Queue<Item>) all).poll() != null) all.isEmpty();
        }
        Collections.shuffle(items, random);
        Collections.sort(items);
        items.sort(Comparator.comparing(Item::level).thenComparingInt(item -> item.weight).thenComparing(Item::getName, Comparator.reverseOrder()));
        Collections.reverse(items);
        EnumMap<Level, Item> byLevel = new EnumMap<>(Level.class);
        Map<Object, Object> seen = new IdentityHashMap<>();
        items.forEach(item -> seen.put(item, byLevel.put(item.level(), item)));
        // The keys stay reachable, or the digest would depend on when the collector runs.
        Map<String, Integer> lengths = new WeakHashMap<>();
        for (String word : WORDS) note(lengths.computeIfAbsent(word, String::length), lengths.containsKey(word), lengths.size());
        note(lengths.remove("fox"), new TreeMap<>(lengths));
        int[] numbers = random.ints(120, 0, 500).toArray();
        Arrays.sort(numbers);
        BitSet bits = new BitSet();
        for (int number : Arrays.copyOfRange(numbers, 0, 30)) bits.set(number);
        note(byLevel, EnumSet.allOf(Level.class), EnumSet.of(Level.valueOf("LOW")), seen.size(), Arrays.binarySearch(numbers, 7), bits);
        note(Arrays.toString(Arrays.copyOf(numbers, 4)), Collections.singletonList(1), Collections.nCopies(2, "x"), Collections.emptyMap());
    }

    static void strings(int round) throws Exception {
        StringJoiner joiner = new StringJoiner(", ", "[", "]");
        for (String word : WORDS) {
            joiner.add(word.toUpperCase(Locale.ROOT).toLowerCase().replace('o', '0').replace("he", "eh").trim());
            note(word.startsWith("t"), word.endsWith("s"), word.contains("o"), word.indexOf('a'), word.lastIndexOf("u"), word.equalsIgnoreCase("FOX"));
            note(word.compareToIgnoreCase("lazy"), new StringBuilder(word).reverse().insert(0, round).deleteCharAt(1).append(1.5f).append(7L));
            for (char c : word.toCharArray()) note(Character.isLetterOrDigit(c), Character.isWhitespace(c), Character.isUpperCase(c), Character.isJavaIdentifierPart(c));
            note(new String(word.getBytes("UTF-8"), StandardCharsets.UTF_8).intern(), word.getBytes().length, word.getBytes(StandardCharsets.ISO_8859_1).length);
        }
        note(joiner, String.join("/", WORDS).split("/").length, new StringBuffer().append(round).append('x').append("y"), "abc".chars().sum());
        for (StringTokenizer tokens = new StringTokenizer(joiner.toString(), ", "); tokens.hasMoreTokens(); ) note(tokens.nextToken());
        note(Integer.parseInt("-123"), Long.parseLong("9876543210"), Double.parseDouble("3.25e2"), Boolean.parseBoolean("true"), Integer.toHexString(round));
        note(Base64.getDecoder().decode(Base64.getEncoder().encodeToString(new byte[round + 9])).length, URLDecoder.decode(URLEncoder.encode("a b&c", "UTF-8"), "UTF-8"));
        try {
            Integer.parseInt("twelve");
        } catch (NumberFormatException expected) {
            StringWriter trace = new StringWriter();
            new IllegalStateException("wrapped", expected).printStackTrace(new PrintWriter(trace));
            note(trace.toString().isEmpty(), expected.getMessage(), expected.getStackTrace()[0].getMethodName());
        }
    }

    static void streams(int round) {
        List<Item> items = WORDS.stream().map(Item::new).collect(Collectors.toList());
        note(items.stream().filter(item -> item.weight > 2).map(Item::getName).distinct().sorted().skip(1).limit(8).collect(Collectors.joining(",", "<", ">")));
        note(items.stream().collect(Collectors.groupingBy(Item::level, TreeMap::new, Collectors.counting())));
        note(items.stream().collect(Collectors.groupingBy(item -> item.weight, Collectors.mapping(Item::getName, Collectors.toSet()))));
        note(items.stream().collect(Collectors.partitioningBy(item -> item.weight > 3, Collectors.summingInt(item -> item.weight))));
        note(items.stream().collect(Collectors.toMap(Item::getName, item -> item.weight, Integer::sum)).size(), items.stream().collect(Collectors.groupingBy(Item::getName)).size());
        note(items.stream().collect(Collectors.averagingInt(item -> item.weight)), items.stream().collect(Collectors.averagingDouble(item -> item.weight)));
        note(items.stream().flatMap(item -> item.tags.stream()).collect(Collectors.toCollection(TreeSet::new)).first(), items.stream().toArray(Item[]::new).length);
        Predicate<Item> isLight = item -> item.weight < round;
        note(items.stream().anyMatch(isLight.negate()), items.stream().allMatch(isLight.and(Objects::nonNull)), items.stream().noneMatch(isLight), items.stream().filter(isLight).count());
        note(items.stream().filter(isLight).findFirst().map(Item::getName).orElse("none"), items.stream().max(Comparator.comparingDouble(item -> item.weight)).get());
        note(items.stream().sorted(Comparator.<Item>comparingLong(item -> item.weight).reversed().thenComparing(Comparator.naturalOrder())).findAny().isPresent());
        note(IntStream.rangeClosed(1, 30).filter(n -> n % 3 != 0).map(n -> n * n).boxed().reduce(0, Integer::sum), IntStream.range(0, 9).mapToObj(Integer::toString).count());
        note(items.stream().mapToInt(item -> item.weight).summaryStatistics().getMax(), items.stream().mapToLong(item -> item.weight).sum(), Arrays.stream(new int[] {3, 1}).max());
        note(items.stream().mapToDouble(item -> item.weight).average().orElse(0), Stream.iterate(1, n -> n * 2).limit(9).map(Function.identity()).reduce(Integer::max));
        Stream.concat(Stream.of("a", "b"), new HashSet<>(WORDS).stream()).peek(Objects::requireNonNull).forEach(Workload::note);
        Collections.singletonMap("k", 1).entrySet().stream().sorted(Map.Entry.comparingByValue()).forEachOrdered(Workload::note);
        Optional.ofNullable(round > 3 ? "x" : null).filter(text -> !text.isEmpty()).ifPresent(Workload::note);
    }

    static void formats(int round) {
        note(String.format("%s has %d items, %5.2f%% of %,d: %-8s|%08x %c %b %e%n", "cart", round, round * 1.25, 1234567L, "left", round, 'c', true, 0.5));
        note(String.format(Locale.US, "%3$s %1$03d %2$.1f %3$S", round, 2.5f, "x"), String.format(Locale.ROOT, "%tF %<tT", LocalDateTime.of(2020, 1, 2, 3, 4)));
        note(0.1 * round, 1f / (round + 1), 1e20 / (round + 1), Long.toString(round, 36), Math.round(round * 0.7), Math.floorMod(-round, 7));
    }

    static void patterns(int round) {
        String text = "Order 66 from anna@example.org, sent 2020-01-15 at 09:30; total: 12.50 EUR (paid)";
        for (String pattern : new String[] {"(\\w+)@([a-z.]+)", "(?<year>\\d{4})-(\\d\\d)-\\d+", "^[A-Z][^ ]*\\s+\\S+?", "(?i)eur|usd", "\\b(?:at|from) (.+?)[,;]", "[-+]?[0-9]+(\\.[0-9]*)?", "\\(.*\\)$"}) {
            Matcher matcher = Pattern.compile(pattern).matcher(text);
            while (matcher.find()) note(matcher.group(), matcher.start(), matcher.groupCount() > 0 ? matcher.group(1) : "");
            note(matcher.matches(), matcher.replaceAll("<$0>").length());
        }
        note(text.split("\\s+|,").length, text.replaceFirst(Pattern.quote("."), ""), "ab12".matches("[a-z]+\\d*"));
        Scanner scanner = new Scanner("12 apples\nnext line\n");
        note(scanner.nextInt(), scanner.next(), scanner.nextLine(), scanner.hasNextLine());
    }

    static void bytes(int round) throws IOException {
        ByteArrayOutputStream buffer = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(buffer))) {
            for (String word : WORDS) { out.writeUTF(word); out.writeInt(round); out.writeShort(1); out.writeLong(2); out.writeByte(3); }
        }
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(new ByteArrayInputStream(buffer.toByteArray())))) {
            while (in.available() > 0) note(in.readUTF(), in.readInt(), in.readUnsignedShort(), in.readLong(), in.readByte());
        }
        buffer.reset();
        try (PrintWriter out = new PrintWriter(new OutputStreamWriter(buffer, StandardCharsets.UTF_8))) {
            for (String word : WORDS) out.println(word + " = " + round);
        }
        try (BufferedReader in = new BufferedReader(new InputStreamReader(new ByteArrayInputStream(buffer.toByteArray())))) {
            for (String line; (line = in.readLine()) != null; ) note(line);
        }
        Properties properties = new Properties();
        properties.load(new ByteArrayInputStream(buffer.toByteArray()));
        properties.load(new StringReader("# note\na.b=c\\\n d\n"));
        ByteBuffer numbers = ByteBuffer.allocate(32).putInt(round).putLong(2).put((byte) 3);
        ((Buffer) numbers).flip();
        note(properties.getProperty("fox"), properties.stringPropertyNames().size(), numbers.getInt(), numbers.getLong(), numbers.get());
        note(System.getenv("ABSENT"), System.getProperty("absent", "none"), Integer.getInteger("absent"), Boolean.getBoolean("absent"));
    }

    static void files(int round) throws IOException {
        Path folder = Files.createDirectories(Paths.get("files", "round" + round).toAbsolutePath().normalize()), text = folder.resolve("words.txt");
        Files.write(text, WORDS);
        Files.write(text, "more\n".getBytes(), StandardOpenOption.APPEND);
        try (BufferedWriter out = Files.newBufferedWriter(folder.resolve("other.txt"))) { out.write("text"); out.newLine(); }
        try (Stream<String> lines = Files.lines(text)) { note(lines.count(), Files.readAllLines(text), Files.readAllBytes(text).length); }
        try (FileChannel channel = FileChannel.open(text, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            note(channel.read(ByteBuffer.allocate(16)), channel.write(ByteBuffer.wrap(new byte[] {'x'})), channel.size());
        }
        Files.move(Files.copy(text, text.resolveSibling("copy.bin")), folder.resolve("moved.bin"), StandardCopyOption.REPLACE_EXISTING);
        File old = new File(folder.toFile(), "old.txt");
        try (Writer out = new FileWriter(old)) { out.write("line\n"); }
        try (Reader in = new FileReader(old); RandomAccessFile any = new RandomAccessFile(old, "r")) { note(in.read(), any.read()); }
        note(old.exists(), old.length(), old.getCanonicalFile().getName(), old.getParentFile().listFiles().length, old.toURI().toURL().getProtocol(), old.delete());
        note(Files.exists(text), Files.isDirectory(folder), Files.size(text), folder.getParent().relativize(text), text.getFileName(), Files.deleteIfExists(old.toPath()));
        try (DirectoryStream<Path> listed = Files.newDirectoryStream(folder, "*.{txt,md}")) { for (Path file : listed) note(Files.isRegularFile(file)); }
        try (Stream<Path> tree = Files.walk(folder)) { note(tree.sorted().map(Path::getFileName).collect(Collectors.toList())); }
        Files.walkFileTree(folder.getParent(), new SimpleFileVisitor<Path>() {
            @Override public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException { Files.delete(file); return FileVisitResult.CONTINUE; }
        });
        try {
            Files.newInputStream(text);
        } catch (NoSuchFileException expected) {
            Files.delete(folder);
        }
    }

    static void archives(int round) throws IOException {
        File file = new File("archive.jar");
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        try (JarOutputStream out = new JarOutputStream(new FileOutputStream(file), manifest)) {
            for (int i = 0; i < 40; i++) { out.putNextEntry(new JarEntry("folder/entry" + i)); out.write(WORDS.toString().getBytes()); }
        }
        try (JarFile jar = new JarFile(file)) {
            note(jar.getManifest().getMainAttributes().size(), jar.getEntry("absent"));
            for (JarEntry entry : Collections.list(jar.entries())) try (InputStream in = jar.getInputStream(jar.getEntry(entry.getName()))) { note(in.read(new byte[200])); }
        }
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) { out.write(new byte[100]); }
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) { note(in.read(new byte[200])); }
    }

    static void resources(int round) throws Exception {
        try (InputStream in = Workload.class.getResourceAsStream("Workload.class")) { note(in.read(new byte[4])); }
        for (Runnable service : ServiceLoader.load(Runnable.class)) service.run();
        note(Collections.list(ClassLoader.getSystemResources("META-INF/MANIFEST.MF")).isEmpty(), Workload.class.getResource("/absent"));
        URL jar = Workload.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {jar, new File(".").toURI().toURL()}, null)) {
            for (String name : new String[] {"Linking", "Workload$Item", "Workload$Level", "Workload$Part"}) note(loader.loadClass("rjvm." + name).getSimpleName());
            Class.forName("rjvm.Absent", false, round % 2 == 0 ? loader : Workload.class.getClassLoader());
        } catch (ClassNotFoundException expected) {
            note(URI.create("https://example.org:8080/a/../b?c=d#e").normalize().resolve("f").getPath());
        }
        note(ResourceBundle.getBundle("rjvm.messages").getString("greeting"));
    }

    public static final class Service implements Runnable {
        @Override public void run() { note("service"); }
    }

    static void numbers(int round) {
        BigDecimal price = new BigDecimal("19.99").multiply(BigDecimal.valueOf(round + 1)).add(BigDecimal.ONE);
        note(price.divide(new BigDecimal("1.07"), MathContext.DECIMAL64), price.divide(BigDecimal.TEN, 2, RoundingMode.HALF_UP).toPlainString(), price.setScale(4).doubleValue());
        BigInteger big = BigInteger.valueOf(round + 7).pow(60).subtract(new BigInteger("123456789012345678901234567890"));
        note(big.mod(BigInteger.TEN.shiftLeft(70)), big.gcd(BigInteger.TEN), price.stripTrailingZeros().compareTo(BigDecimal.ZERO));
        note(new Random(round).nextDouble(), new Random(round).nextLong(), new SplittableRandom(round).nextInt(9), Math.random() < 1, ThreadLocalRandom.current().nextInt(1));
    }

    static void time(int round) {
        LocalDate day = LocalDate.parse("2019-12-30").plusDays(round * 40).minusMonths(1);
        ZonedDateTime start = LocalDateTime.of(day, LocalTime.parse("10:15")).atZone(ZoneId.of("Europe/Paris"));
        note(start.plus(Duration.parse("PT90M")).withZoneSameInstant(ZoneId.of("America/Chicago")), start.toInstant(), start.toOffsetDateTime(), day.getDayOfWeek());
        note(DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS Z").format(start), start.format(DateTimeFormatter.ofPattern("EEEE, d MMMM", Locale.ENGLISH)));
        note(LocalDateTime.parse("2021-06-01T08:00:30"), Instant.parse("2021-06-01T08:00:30Z").toEpochMilli(), ChronoUnit.DAYS.between(day, day.withYear(2030)), Duration.ofMillis(round));
        note(Instant.now().isAfter(Instant.EPOCH), LocalDateTime.now().getYear() > 0, ZoneId.systemDefault() != null);
    }

    static void oldFormats(int round) throws ParseException {
        SimpleDateFormat format = new SimpleDateFormat("yyyy-MM-dd HH:mm:ss");
        format.setTimeZone(TimeZone.getTimeZone("UTC"));
        Calendar calendar = Calendar.getInstance();
        calendar.setTime(format.parse(format.format(new Date(round * 1_000_000_000L))));
        note(calendar.get(Calendar.YEAR), new DecimalFormat("#,##0.00").format(round * 1234.5), MessageFormat.format("{0} of {1}", "one", round));
    }

    static void reflection(int round) throws Exception {
        Item item = Item.class.getDeclaredConstructor().newInstance();
        for (Field field : Item.class.getDeclaredFields()) {
            field.setAccessible(true);
            note(field.getName(), field.getGenericType(), field.isAnnotationPresent(Label.class), Modifier.toString(field.getModifiers()), field.get(item));
        }
        Item.class.getField("name").set(item, "named");
        Item.class.getMethod("setWeight", int.class).invoke(item, round);
        for (Method method : Item.class.getMethods()) { method.getDeclaredAnnotations(); method.getGenericReturnType(); method.getParameterTypes(); }
        note(Item.class.getMethod("getName").invoke(item), Item.class.getAnnotation(Label.class).level(), Item.class.getGenericInterfaces()[0], Item.class.getEnclosingClass());
        note(ArrayList.class.getGenericSuperclass(), Map.class.getTypeParameters()[0].getBounds().length, Array.getLength(Array.newInstance(String.class, 2)));
        note(((Supplier<?>) java.lang.reflect.Proxy.newProxyInstance(Item.class.getClassLoader(), new Class<?>[] {Supplier.class}, (self, method, arguments) -> method.getName())).get());
    }

    static void threads(int round) throws Exception {
        AtomicLong total = new AtomicLong();
        AtomicReference<String> last = new AtomicReference<>();
        ThreadLocal<int[]> local = ThreadLocal.withInitial(() -> new int[1]);
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch done = new CountDownLatch(10);
        ExecutorService pool = Executors.newFixedThreadPool(2);
        for (int i = 0; i < 10; i++) pool.submit(() -> {
            lock.lock();
            try { total.addAndGet(++local.get()[0] > 0 ? 1 : 0); last.compareAndSet(null, "set"); } finally { lock.unlock(); }
            done.countDown();
        }).get();
        done.await();
        note(CompletableFuture.supplyAsync(total::get, pool).thenApply(sum -> sum * 2).join(), last.get(), new AtomicBoolean().getAndSet(true));
        pool.shutdown();
        note(pool.awaitTermination(1, TimeUnit.HOURS));
        Thread thread = new Thread(total::incrementAndGet, "worker");
        thread.start();
        thread.join();
        Runtime.getRuntime().addShutdownHook(new Thread(last::get));
    }

    static void security(int round) throws Exception {
        note(UUID.randomUUID().toString().length(), Arrays.toString(MessageDigest.getInstance("SHA-256").digest(new byte[100])));
    }
}
