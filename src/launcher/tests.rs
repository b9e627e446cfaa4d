//! Launches prepared against make-believe JDKs, which hold only what it takes to recognise one.

use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::symlink;

use tempfile::TempDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;
use crate::classpath::Tier;
use crate::jdk::program::Query;
use crate::options::Stress;

fn parse(line: &str) -> Result<CommandLine, LaunchError> {
    CommandLine::parse(line.split_whitespace().map(OsString::from))
}

fn options(line: &str) -> Options {
    settings::options(&parse(line).unwrap(), &[]).unwrap()
}

struct Machine {
    _directory: TempDir,
    root: PathBuf,
    environment: Environment,
}

impl Machine {
    fn new() -> Machine {
        let directory = TempDir::new().unwrap();
        Machine {
            root: directory.path().canonicalize().unwrap(),
            _directory: directory,
            environment: Environment::default(),
        }
    }

    fn create(&self, name: &str) -> fs::File {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::File::create(path).unwrap()
    }

    fn create_jar(&self, name: &str, entry: &str, bytes: &[u8]) {
        let mut jar = ZipWriter::new(self.create(name));
        jar.start_file(entry, SimpleFileOptions::default()).unwrap();
        jar.write_all(bytes).unwrap();
        jar.finish().unwrap();
    }

    fn install(&self, home: &str, release: u8) {
        let object = [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, release + 44];
        self.create_jar(&format!("{home}/lib/rt.jar"), "java/lang/Object.class", &object);
        self.create(&format!("{home}/lib/amd64/libjava.so"));
        self.create(&format!("{home}/bin/java"));
    }

    /// `@` stands for the machine's root, in the command line and in the message.
    fn launch(&self, line: &str) -> Result<Launch, String> {
        let root = self.root.to_str().unwrap();
        let launch = parse(&line.replace('@', root)).and_then(|line| Launch::new(line, &self.environment));
        launch.map_err(|error| error.to_string().replace(root, "@"))
    }

    fn error(&self, line: &str) -> String {
        self.launch(line).err().unwrap().lines().next().unwrap().to_owned()
    }

    fn home(&self, line: &str) -> PathBuf {
        self.launch(line).unwrap().jdk.home.strip_prefix(&self.root).unwrap().to_owned()
    }

    fn with_java_home(release: u8) -> Machine {
        let mut machine = Machine::new();
        machine.install("jdk/jre", release);
        machine.environment.java_home = Some(machine.root.join("jdk"));
        machine
    }
}

#[test]
fn all_after_the_program_belongs_to_it() {
    let machine = Machine::with_java_home(17);
    for (line, program) in [("-ea a.B", Program::Class("a.B".into())), ("-m a/a.B", Program::Module("a/a.B".into()))] {
        let launch = machine.launch(&format!("{line} -version -- -cp")).unwrap();
        assert_eq!(launch.program, program);
        assert_eq!(launch.arguments, ["-version", "--", "-cp"]);
    }
    assert_eq!(machine.launch("--version -bad").unwrap().program, Program::Query(Query::Version(Stream::Stdout)));
}

#[test]
fn the_last_class_path_wins_over_the_variable() {
    let mut machine = Machine::with_java_home(8);
    let user_path = |machine: &Machine, line| machine.launch(line).unwrap().classpath.user_path();
    assert_eq!(user_path(&machine, "A"), ".");
    machine.environment.class_path = Some("variable".into());
    assert_eq!(user_path(&machine, "A"), "variable");
    assert_eq!(user_path(&machine, "-cp a -Djava.class.path=b --class-path=c::d A"), "c::d");
    assert_eq!(user_path(&machine, "--class-path= A"), "");
    assert_eq!(user_path(&machine, "-classpath a -Djava.class.path=b A"), "b");
}

#[test]
fn each_tier_has_its_own_entries() {
    let machine = Machine::with_java_home(8);
    machine.create("boot/B.class");
    machine.create_jar("jdk/jre/lib/ext/e.jar", "E.class", b"");
    machine.create("user/U.class");
    let classpath = machine.launch("-Xbootclasspath/a:@/boot -cp @/user A").unwrap().classpath;
    let classes = |tier| ["B", "E", "U"].map(|name| classpath.read_class(tier, name).unwrap().is_some());
    assert_eq!(classes(Tier::Boot), [true, false, false]);
    assert_eq!(classes(Tier::Extension), [false, true, false]);
    assert_eq!(classes(Tier::User), [false, false, true]);
}

#[test]
fn a_jar_replaces_the_class_path() {
    let machine = Machine::with_java_home(8);
    machine.create_jar("app.jar", "META-INF/MANIFEST.MF", b"Main-Class: A\n");
    let launch = machine.launch("-cp other -jar -Dk=v @/app.jar word").unwrap();
    assert_eq!(launch.program, Program::Jar(machine.root.join("app.jar")));
    assert_eq!(launch.classpath.user_path(), machine.root.join("app.jar"));
    assert_eq!(launch.options.property("sun.java.command").unwrap(), machine.root.join("app.jar word"));
}

#[test]
fn properties_keep_their_bytes_and_the_last_counts() {
    let options = options("-Dbare -Da=1 -Da=b=c");
    assert_eq!((options.property("bare").unwrap(), options.property("a").unwrap()), ("".as_ref(), "b=c".as_ref()));
    let line = CommandLine::parse([OsString::from_vec(b"-Dk=\xff".to_vec())]).unwrap();
    assert_eq!(settings::options(&line, &[]).unwrap().property("k").unwrap().as_encoded_bytes(), b"\xff");
}

#[test]
fn module_options_become_properties() {
    let options = options("-cp c -p mods --add-opens a/p=b --add-opens=a/q=b -Xint -m a/p.Main");
    for (name, value) in [("path", "mods"), ("addopens.0", "a/p=b"), ("addopens.1", "a/q=b"), ("main", "a")] {
        assert_eq!(options.property(&format!("jdk.module.{name}")).unwrap(), value);
    }
    assert_eq!(options.vm_arguments, ["--module-path=mods", "--add-opens=a/p=b", "--add-opens=a/q=b", "-Xint"]);
}

#[test]
fn the_most_specific_assertion_directive_counts() {
    let assertions = options("-ea:a.quiet.Loud -da:a... -da:a.quiet... -enableassertions:a... -ea:... -esa").assertions;
    let classes = ["a/A", "a/b/B", "a/quiet/Q", "a/quiet/Loud", "ab/C", "Unnamed"];
    assert_eq!(classes.map(|class| assertions.is_enabled(class, false)), [true, true, false, true, false, true]);
    assert!(assertions.is_enabled("java/lang/Object", true));
    let assertions = options("-da -ea").assertions;
    assert!(assertions.is_enabled("a/A", false) && !assertions.is_enabled("a/A", true));
}

#[test]
fn sizes_take_units() {
    let flags = options("-Xmx1g -XX:MaxHeapSize=2G -Xms0x10m -Xss262144").flags;
    assert_eq!([flags.max_heap, flags.initial_heap, flags.stack_kilobytes], [2 << 30, 16 << 20, 256]);
}

#[test]
fn the_default_heap_is_a_share_of_memory() {
    for (line, megabytes) in [
        ("-XX:MaxRAM=4g", 1024),
        ("-XX:MaxRAM=4g -XX:MaxRAMPercentage=75", 3072),
        ("-XX:MaxRAM=4g -XX:MaxRAMFraction=2", 2048),
        ("-XX:MaxRAM=4g -Xms2g", 2048),
        ("-XX:MaxRAM=300m", 126),
        ("-XX:MaxRAM=100m", 50),
        ("-XX:MaxRAM=1t", crate::heap::LARGEST_HEAP as u64 >> 20),
    ] {
        assert_eq!(options(line).flags.max_heap >> 20, megabytes, "{line}");
    }
}

#[test]
fn stress_switches_are_read_and_the_last_counts() {
    let options = options(
        "-Xint -Xcomp -XX:CollectEvery=7 -XX:+VerifyHeap -XX:+PerfMap -XX:-PerfMap -XX:PrintIR=fib \
         -XX:CompileRange=2..5 -server -Xshare:off -XX:-OmitStackTraceInFastThrow",
    );
    let expected = Stress {
        gc_every: Some(7),
        verify_heap: true,
        compile_at_first_call: true,
        print_ir: Some("fib".into()),
        compile_range: Some(2..5),
        ..Stress::default()
    };
    assert_eq!((options.stress, options.interpret_only), (expected, false));
}

#[test]
fn bad_options_are_named() {
    let machine = Machine::with_java_home(8);
    for (line, message) in [
        ("-eax A", "Unrecognized option: -eax"),
        ("--jre=x A", "Unrecognized option: --jre=x"),
        ("-p mods A", "Unrecognized option: -p"),
        ("-XX:+Nothing A", "Unrecognized VM option 'Nothing'"),
        ("-cp -ea A", "Error: -cp requires class path specification"),
        ("-Xmx99999999t A", "Invalid maximum heap size: -Xmx99999999t"),
        ("-Xms A", "Invalid initial heap size: -Xms"),
        ("-Xss1k A", "The Java thread stack size specified is too small. Specify at least 136k"),
        ("-XX:CollectEvery=0 A", "Invalid number of allocations: -XX:CollectEvery=0"),
        ("-XX:CompileRange=5..2 A", "Invalid range of compilations: -XX:CompileRange=5..2"),
    ] {
        assert_eq!(machine.error(line), message);
    }
}

#[test]
fn jdks_are_found_in_order() {
    let mut machine = Machine::new();
    let root = machine.root.clone();
    for (home, release) in [("option/jre", 8), ("work/jre", 8), ("home", 8), ("path", 8), ("jvm/a", 8), ("jvm/b", 17)] {
        machine.install(home, release);
    }
    machine.install("jvm/future", 99);
    machine.create("work/A.class");
    machine.create("shims/java");
    symlink(root.join("path/bin/java"), root.join("java")).unwrap();
    assert!(machine.error("A").starts_with("Error: no JDK found"));

    machine.environment.system_folders = vec![root.join("absent"), root.join("jvm")];
    assert_eq!(machine.home("A"), Path::new("jvm/b"));
    symlink("a", root.join("jvm/default-java")).unwrap();
    assert_eq!(machine.home("A"), Path::new("jvm/a"));
    machine.environment.path = vec![root.join("shims"), root.clone()];
    assert_eq!(machine.home("A"), Path::new("path"));
    machine.environment.java_home = Some(root.join("home"));
    assert_eq!(machine.home("A"), Path::new("home"));
    machine.environment.working_dir = Some(root.join("work"));
    assert_eq!(machine.home("-cp @/work A"), Path::new("work/jre"));
    assert_eq!(machine.home("-Xjre @/option -cp @/work A"), Path::new("option/jre"));
    assert_eq!(machine.home("-Xjre @/option/jre A"), Path::new("option/jre"));
}

#[test]
fn a_local_jre_serves_only_local_programs() {
    let mut machine = Machine::with_java_home(17);
    machine.install("work/jre", 17);
    machine.environment.working_dir = Some(machine.root.join("work"));
    machine.create("elsewhere/A.class");
    machine.create("work/A.class");
    for jar in ["elsewhere/a.jar", "work/a.jar"] {
        machine.create_jar(jar, "META-INF/MANIFEST.MF", b"Main-Class: A\n");
    }
    for line in ["-cp @/work:@/elsewhere A", "-jar @/work/a.jar", "-p @/work/a.jar -m a"] {
        assert_eq!(machine.home(line), Path::new("work/jre"), "{line}");
    }
    for line in ["-cp @/elsewhere:@/work A", "-cp @/work B", "-jar @/work/../elsewhere/a.jar", "-m a", "-version"] {
        assert_eq!(machine.home(line), Path::new("jdk/jre"), "{line}");
    }
}

#[test]
fn a_named_jdk_must_be_usable() {
    let mut machine = Machine::with_java_home(8);
    machine.install("old", 7);
    machine.install("bare", 8);
    fs::remove_file(machine.root.join("bare/lib/amd64/libjava.so")).unwrap();
    machine.create("damaged/lib/modules").write_all(&[7; 100]).unwrap();
    for (home, cause) in [
        ("@/absent", "there is no such directory"),
        ("@", "it has neither lib/modules nor jre/lib/rt.jar"),
        ("@/old", "it is Java 7, and rjvm runs on 8 to 25"),
        ("@/bare", "it has no libjava.so"),
        ("@/damaged", "cannot read the index from @/damaged/lib/modules: not a jimage file for this kind of machine"),
    ] {
        let expected = format!("Error: {home} (named by -Xjre) is not a usable JDK: {cause}");
        assert_eq!(machine.error(&format!("-Xjre {home} A")), expected);
    }
    machine.environment.system_folders = vec![machine.root.clone()];
    machine.environment.java_home = Some(machine.root.join("absent"));
    assert!(machine.error("A").starts_with("Error: @/absent (named by JAVA_HOME)"));
}
