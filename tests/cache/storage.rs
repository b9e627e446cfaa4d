//! Missing, damaged, foreign and contested caches, and the options that manage one.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::process::Stdio;

use super::support::jdks;
use super::{Bench, USED, quiet_output};

const RUN: &str = "$VM -cp classes Surroundings";

fn mode(bench: &Bench, name: &str) -> u32 {
    bench.path(name).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn sixteen_first_runs_leave_one_private_image() {
    let bench = Bench::new(jdks().pop().unwrap());
    let start = |_| bench.rjvm(RUN).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (runs, expected): (Vec<_>, _) = ((0..16).map(start).collect(), bench.on_java(RUN));
    runs.into_iter().for_each(|run| assert_eq!(quiet_output(run.wait_with_output().unwrap(), RUN), expected));
    bench.wait_for_writer();
    assert_eq!(bench.verdict("$VM"), USED);
    assert_eq!(fs::read_dir(bench.path("cache/rjvm")).unwrap().count(), 3, "an image, its stamp and the lock");
    assert_eq!((mode(&bench, "cache/rjvm"), mode(&bench, bench.stored("image")[0].to_str().unwrap())), (0o700, 0o600));
}

#[test]
fn a_damaged_image_is_refused_and_replaced() {
    let bench = Bench::warm();
    let (image, expected) = (&bench.stored("image")[0], bench.on_java(RUN));
    let whole = fs::read(image).unwrap();
    // Holding the lock keeps writers away.
    let lock = File::open(bench.path("cache/rjvm/lock")).unwrap();
    lock.lock().unwrap();
    let flip = |at: usize| move |file: &File, whole: &[u8]| file.write_all_at(&[!whole[at]], at as u64).unwrap();
    let cut = |len: usize| move |file: &File, _: &[u8]| file.set_len(len as u64).unwrap();
    let (flips, cuts) =
        ([0, 9, 13, 200, 5000, whole.len() / 2, whole.len() - 1].map(flip), [0, 100, whole.len() - 1].map(cut));
    type Harm<'a> = &'a dyn Fn(&File, &[u8]);
    for harm in flips.iter().map(|it| it as Harm).chain(cuts.iter().map(|it| it as Harm)) {
        fs::write(image, &whole).unwrap();
        assert!(bench.shell("$VM -verbose -cp classes Surroundings").contains("Boot image: used"));
        let file = File::options().write(true).open(image).unwrap();
        let modified = file.metadata().unwrap().modified().unwrap();
        harm(&file, &whole);
        file.set_modified(modified).unwrap();
        assert_eq!(bench.shell(RUN), expected);
        assert!(bench.shell("$VM -verbose -cp classes Surroundings").contains("not used, as it is damaged"));
    }
    drop(lock);
    assert_eq!([(); 2].map(|()| bench.verdict("$VM")), ["not used, as it is damaged", USED]);
    fs::write(&bench.stored("stamp")[0], [0xff; 40]).unwrap();
    assert_eq!(bench.verdict("$VM"), USED);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let bench = Bench::new(jdks().pop().unwrap());
    let expected = bench.on_java(RUN);
    for obstacle in ["export XDG_CACHE_HOME=/dev/null/cache", "unset XDG_CACHE_HOME HOME", "ulimit -f 2000"] {
        assert_eq!(bench.shell(&format!("{obstacle}; {RUN}")), expected, "{obstacle}");
    }
    bench.wait_for_writer();
    assert!(bench.stored("image").is_empty() && !bench.path("cache/rjvm/work").exists());
    assert!(bench.verdict("$VM").starts_with("not used, as it could not be made"));
    bench.warmed();
}

#[test]
fn what_others_can_write_is_not_used() {
    let bench = Bench::warm();
    for (path, usual) in [(bench.path("cache/rjvm"), 0o700), (bench.stored("image").remove(0), 0o600)] {
        fs::set_permissions(&path, Permissions::from_mode(usual | 0o020)).unwrap();
        assert_eq!(bench.verdict("$VM"), format!("not used, as another user can write to {}", path.display()));
        fs::set_permissions(&path, Permissions::from_mode(usual)).unwrap();
    }
    bench.shell("$VM --cache-shared -cp classes Surroundings");
    assert_eq!((mode(&bench, "cache/rjvm"), mode(&bench, bench.stored("image")[0].to_str().unwrap())), (0o755, 0o644));
    assert_eq!(bench.verdict("cp -r cache copy && XDG_CACHE_HOME=$PWD/copy $VM"), USED);
}

#[test]
fn taken_addresses_and_tiny_heaps_boot_cold() {
    let bench = Bench::warm();
    let squatter = "#include <sys/mman.h>\n__attribute__((constructor)) static void squat(void) {\
        mmap((void *) ADDRESS, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0); }";
    fs::write(bench.path("squat.c"), squatter).unwrap();
    for address in ["0x01000000", "0x50000000", "0x60000000", "0x80000000"] {
        bench.shell(&format!("cc -shared -fPIC -DADDRESS={address}L squat.c -o squat.so"));
        assert_eq!(bench.verdict("LD_PRELOAD=./squat.so $VM"), "not used, as its addresses are taken");
    }
    assert_eq!(bench.verdict("$VM -Xmx4m"), "not used, as the heap is too small for it");
}

#[test]
fn a_changed_jdk_is_noticed_and_a_copied_one_is_not() {
    let bench = Bench::new(jdks().pop().unwrap());
    let (jdk, launcher) = (&bench.jdk.jdk, "$RJVM -Xjre jdk");
    let library = format!("jdk/{}/libjava.so", jdk.library_dir.strip_prefix(&jdk.home).unwrap().display());
    let copy_anew = format!("cp {library} new && mv new {library}");
    bench.shell(&format!("cp -rs {} jdk && {copy_anew}", jdk.home.display()));
    assert_eq!([(); 2].map(|()| bench.verdict(launcher)), ["not used, as there is none yet", USED]);
    bench.shell(&format!("cp {library} same && cat same >{library}"));
    assert_eq!([(); 2].map(|()| bench.verdict(launcher)), ["not used, as the JDK has changed", USED]);
    bench.shell(&copy_anew);
    assert_eq!(bench.verdict(launcher), USED);
    bench.shell(&format!("cp {library} newer && echo >>newer && mv newer {library}"));
    assert_eq!(bench.verdict(launcher), "not used, as the JDK has changed");
}

#[test]
fn options_list_clear_and_avoid_the_cache() {
    let bench = Bench::new(jdks().pop().unwrap());
    assert_eq!(bench.verdict("$VM -Xshare:off"), "not used, as -Xshare:off is given");
    assert!(bench.shell("$RJVM --cache-info").ends_with("rjvm: 0.0 MB\n") && !bench.path("cache").exists());
    let bench = bench.warmed();
    assert!(
        bench.shell("$RJVM --cache-info").contains(&format!("MB  boot image for {}", bench.jdk.jdk.home.display()))
    );
    assert!(bench.shell("$RJVM --cache-clear").starts_with("Removed"));
    assert!(bench.stored("image").is_empty());
    let progress = bench.shell("script -qec \"$VM --cache-now -cp classes Surroundings\" /dev/null </dev/null");
    assert!(progress.contains("rjvm: building it") && bench.stored("image").len() == 1, "{progress}");
}
