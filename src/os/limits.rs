//! How much memory and how many processors this process has: the machine's, or less in a control group (v1 or v2).

use std::fs;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};

use super::memory::page_size;

pub fn memory(respects_container: bool) -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let installed = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as u64 * page_size() as u64;
    Groups::of_process(respects_container).memory().map_or(installed, |limit| limit.min(installed))
}

pub fn processors(respects_container: bool) -> usize {
    let mut set = MaybeUninit::<libc::cpu_set_t>::zeroed();
    // SAFETY: the set is valid for writing, and all zeros are a valid set.
    let allowed = unsafe {
        match libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), set.as_mut_ptr()) {
            0 => libc::CPU_COUNT(set.assume_init_ref()) as u64,
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN) as u64,
        }
    };
    Groups::of_process(respects_container).processors().map_or(allowed, |limit| limit.min(allowed)).max(1) as usize
}

/// Whether a control group sets either limit.
pub fn is_contained() -> bool {
    memory(true) < memory(false) || Groups::of_process(true).processors().is_some()
}

struct Groups {
    /// Lines of `id:controllers:path`, where v2's has no controllers.
    memberships: String,
    mount: PathBuf,
}

impl Groups {
    fn of_process(is_wanted: bool) -> Groups {
        let memberships = is_wanted.then(|| fs::read_to_string("/proc/self/cgroup").ok()).flatten();
        Groups { memberships: memberships.unwrap_or_default(), mount: "/sys/fs/cgroup".into() }
    }

    fn memory(&self) -> Option<u64> {
        self.lowest("memory", |group| number(group, "memory.limit_in_bytes"), |group| number(group, "memory.max"))
    }

    /// A share of a processor counts as a whole one.
    fn processors(&self) -> Option<u64> {
        let whole = |quota: u64, period: u64| (period > 0).then(|| quota.div_ceil(period));
        let v1 = |group: &Path| whole(number(group, "cpu.cfs_quota_us")?, number(group, "cpu.cfs_period_us")?);
        self.lowest("cpu", v1, |group| {
            let text = fs::read_to_string(group.join("cpu.max")).ok()?;
            let (quota, period) = text.trim().split_once(' ')?;
            whole(quota.parse().ok()?, period.parse().ok()?)
        })
    }

    /// The lowest limit of the process's group and those above it. A container may see only its own, at the top.
    fn lowest(
        &self,
        controller: &str,
        v1: impl Fn(&Path) -> Option<u64>,
        v2: impl Fn(&Path) -> Option<u64>,
    ) -> Option<u64> {
        let path_in = |wanted: &str| {
            let mut memberships = self.memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
            let (_, path) = memberships.find(|(names, _)| names.split(',').any(|name| name == wanted))?;
            Some(Path::new(path.trim_start_matches('/')))
        };
        match path_in(controller) {
            Some(path) => path.ancestors().filter_map(|group| v1(&self.mount.join(controller).join(group))).min(),
            None => path_in("")?.ancestors().filter_map(|group| v2(&self.mount.join(group))).min(),
        }
    }
}

/// Neither `max` nor `-1`, which mean no limit, is a number.
fn number(group: &Path, file: &str) -> Option<u64> {
    fs::read_to_string(group.join(file)).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(memberships: &str, files: &[(&str, &str)]) -> (Option<u64>, Option<u64>) {
        let mount = tempfile::TempDir::new().unwrap();
        for (name, text) in files {
            let path = mount.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        let groups = Groups { memberships: memberships.into(), mount: mount.path().into() };
        (groups.memory(), groups.processors())
    }

    #[test]
    fn a_parent_limits_its_children() {
        let files = [("a/memory.max", "1000"), ("a/b/memory.max", "max"), ("a/b/cpu.max", "150000 100000")];
        assert_eq!(limits("0::/a/b\n", &files), (Some(1000), Some(2)));
        assert_eq!(limits("0::/\n", &[("cpu.max", "max 100000")]), (None, None));
    }

    #[test]
    fn a_version_one_container_sees_its_group_at_the_top() {
        let memberships = "4:memory:/docker/id\n2:cpu,cpuacct:/docker/id\n0::/\n";
        let files = |quota| {
            [
                ("memory/memory.limit_in_bytes", "4096"),
                ("cpu/cpu.cfs_quota_us", quota),
                ("cpu/cpu.cfs_period_us", "100"),
            ]
        };
        assert_eq!(limits(memberships, &files("50")), (Some(4096), Some(1)));
        assert_eq!(limits(memberships, &files("-1")), (Some(4096), None));
    }
}
