//! The one table of HotSpot's `-XX` flags: those that take effect, those that state a fact about rjvm, and those that
//! start scripts pass and that have no meaning here. Only the first two kinds are reported.

use std::fmt;

use crate::heap::OBJECT_ALIGNMENT;

macro_rules! effective {
    ($(#[doc = $help:literal] $name:ident $field:ident: $type:ty = $default:expr;)*) => {
        /// The flags that take effect. The launcher works out the sizes that were not given.
        #[derive(Clone, Debug)]
        pub struct Flags {
            $(#[doc = $help] pub $field: $type,)*
            given: Vec<&'static str>,
        }

        impl Default for Flags {
            fn default() -> Self {
                Self { $($field: $default,)* given: Vec::new() }
            }
        }

        impl Flags {
            /// Each flag's name and meaning.
            pub const HELP: &[(&str, &str)] = &[$((stringify!($name), $help)),*];

            fn assign(&mut self, name: &str, setting: Setting) -> Result<(), Problem> {
                match name {
                    $(stringify!($name) => {
                        self.$field = FlagType::parse(setting)?;
                        self.note_given(stringify!($name));
                        Ok(())
                    })*
                    _ => accept(name, setting),
                }
            }

            fn effective(&self) -> Vec<(&'static str, Value)> {
                vec![$((stringify!($name), self.$field.value())),*]
            }
        }
    };
}

effective! {
    /// the largest heap, as -Xmx
    MaxHeapSize max_heap: u64 = 0;
    /// the initial heap, as -Xms
    InitialHeapSize initial_heap: u64 = 0;
    /// the stack of each thread in kilobytes, as -Xss
    ThreadStackSize stack_kilobytes: u64 = 1024;
    /// the memory that the percentages refer to: by default the machine's or the container's
    MaxRAM memory: u64 = 0;
    /// the default of the largest heap
    MaxRAMPercentage max_percentage: f64 = 25.0;
    /// the same where memory is small
    MinRAMPercentage small_percentage: f64 = 50.0;
    /// the default of the initial heap
    InitialRAMPercentage initial_percentage: f64 = 0.0;
    /// the default of the largest heap, as a divisor of memory
    MaxRAMFraction max_fraction: u64 = 4;
    /// the limit of direct buffers: by default the largest heap
    MaxDirectMemorySize max_direct_memory: u64 = 0;
    /// the number of processors to assume
    ActiveProcessorCount processors: i32 = -1;
    /// respect the limits of the control group
    UseContainerSupport respects_container: bool = true;
    /// make System.gc do nothing
    DisableExplicitGC ignores_explicit_gc: bool = false;
    /// exit with status 3 when the heap is full
    ExitOnOutOfMemoryError exits_when_full: bool = false;
    /// abort when the heap is full
    CrashOnOutOfMemoryError aborts_when_full: bool = false;
    /// shell commands to run when the heap is first full, in which %p is the process id
    OnOutOfMemoryError commands_when_full: String = String::new();
    /// the most frames in a stack trace, or 0 for all
    MaxJavaStackTraceDepth deepest_trace: i32 = 1024;
    /// say what was null in a NullPointerException
    ShowCodeDetailsInExceptionMessages explains_null: bool = true;
    /// the largest int whose box is cached
    AutoBoxCacheMax largest_cached_box: i32 = 128;
    /// leave the signals that end a process alone, as -Xrs
    ReduceSignalUsage reduces_signals: bool = false;
    /// open no attach socket
    DisableAttachMechanism refuses_attachment: bool = false;
    /// load agents through the attach socket; if this is given, without a warning
    EnableDynamicAgentLoading loads_agents_late: bool = true;
    /// print the VM's own reports to standard error
    DisplayVMOutputToStderr reports_to_stderr: bool = false;
    /// pass over unknown options
    IgnoreUnrecognizedVMOptions ignores_unknown: bool = false;
    /// print the values of these flags
    PrintFlagsFinal prints_flags: bool = false;
}

/// What is so in rjvm, whatever the command line asks for.
const FIXED: &[(&str, Value)] = &[
    ("ObjectAlignmentInBytes", Value::Number(OBJECT_ALIGNMENT as i64)),
    ("UseCompressedOops", Value::Switch(true)),
    ("UseCompressedClassPointers", Value::Switch(true)),
    ("CompactStrings", Value::Switch(true)),
    ("UseTLAB", Value::Switch(true)),
    ("StackTraceInThrowable", Value::Switch(true)),
    ("OmitStackTraceInFastThrow", Value::Switch(false)),
    ("HeapDumpOnOutOfMemoryError", Value::Switch(false)),
    ("UsePerfData", Value::Switch(false)),
    ("UseSerialGC", Value::Switch(false)),
    ("UseParallelGC", Value::Switch(false)),
    ("UseConcMarkSweepGC", Value::Switch(false)),
    ("UseG1GC", Value::Switch(false)),
    ("UseShenandoahGC", Value::Switch(false)),
    ("UseZGC", Value::Switch(false)),
    ("UseJVMCICompiler", Value::Switch(false)),
    ("EnableJVMCI", Value::Switch(false)),
];

/// These tune HotSpot's collectors, compilers, memory layout, archives and diagnostics.
const MEANINGLESS_SWITCHES: &str = "\
    AggressiveHeap AggressiveOpts AllowRedefinitionToAddDeleteMethods AlwaysActAsServerClassMachine AlwaysPreTouch \
    AutoCreateSharedArchive BackgroundCompilation ClassUnloading ClassUnloadingWithConcurrentMark \
    CMSClassUnloadingEnabled CMSIncrementalMode CMSParallelInitialMarkEnabled CMSParallelRemarkEnabled \
    CMSPermGenSweepingEnabled CMSScavengeBeforeRemark CreateCoredumpOnCrash CreateMinidumpOnCrash DebugNonSafepoints \
    DisplayVMOutput DisplayVMOutputToStdout DoEscapeAnalysis EliminateAllocations \
    EliminateLocks ErrorFileToStderr ErrorFileToStdout ExplicitGCInvokesConcurrent \
    ExplicitGCInvokesConcurrentAndUnloadsClasses ExtensiveErrorReports FlightRecorder G1UseAdaptiveIHOP Inline \
    LogVMOutput MaxFDLimit NeverActAsServerClassMachine OptimizeFill OptimizeStringConcat ParallelRefProcEnabled \
    PerfDisableSharedMem PreserveFramePointer PrintAdaptiveSizePolicy PrintClassHistogram PrintCommandLineFlags \
    PrintConcurrentLocks PrintGC PrintGCApplicationConcurrentTime PrintGCApplicationStoppedTime PrintGCCause \
    PrintGCDateStamps PrintGCDetails PrintGCTimeStamps PrintHeapAtGC PrintPromotionFailure PrintReferenceGC \
    PrintSafepointStatistics PrintTenuringDistribution PrintVMOptions PrintWarnings ResizePLAB ResizeTLAB \
    RestrictContended ScavengeBeforeFullGC SegmentedCodeCache ShowHiddenFrames ShrinkHeapInSteps TieredCompilation \
    UnlockCommercialFeatures UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseAdaptiveSizePolicy UseAES \
    UseAESIntrinsics UseBiasedLocking UseCGroupMemoryLimitForHeap UseCMSCompactAtFullCollection \
    UseCMSInitiatingOccupancyOnly UseCodeCacheFlushing UseCompactObjectHeaders UseCondCardMark \
    UseCountedLoopSafepoints UseDynamicNumberOfCompilerThreads UseDynamicNumberOfGCThreads UseEpsilonGC \
    UseFastAccessorMethods UseGCLogFileRotation UseGCOverheadLimit UseLargePages UseLoopPredicate UseNUMA \
    UseOnStackReplacement UseParallelOldGC UseParNewGC UseSharedSpaces UseSplitVerifier UseStringDeduplication \
    TraceClassUnloading UseSuperWord UseThreadPriorities UseTransparentHugePages ZGenerational ZProactive ZUncommit";
const MEANINGLESS_VALUES: &str = "\
    AdaptiveSizePolicyWeight AOTCache AOTCacheOutput AOTConfiguration AOTMode ArchiveClassesAtExit \
    BiasedLockingStartupDelay CICompilerCount CMSInitiatingOccupancyFraction CMSMaxAbortablePrecleanTime \
    CMSWaitDuration CompileCommand CompileCommandFile CompileOnly CompileThreshold CompileThresholdScaling \
    CompressedClassSpaceSize ConcGCThreads ErrorFile FlightRecorderOptions FreqInlineSize G1ConcRefinementThreads \
    G1HeapRegionSize G1HeapWastePercent G1MaxNewSizePercent G1MixedGCCountTarget G1MixedGCLiveThresholdPercent \
    G1NewSizePercent G1PeriodicGCInterval G1ReservePercent G1RSetUpdatingPauseTimePercent GCHeapFreeLimit \
    GCLockerRetryAllocationCount GCLogFileSize GCPauseIntervalMillis GCTimeLimit GCTimeRatio \
    GuaranteedSafepointInterval HeapBaseMinAddress HeapDumpGzipLevel HeapDumpPath InitialCodeCacheSize \
    InitialRAMFraction InitialTenuringThreshold InitiatingHeapOccupancyPercent InlineSmallCode LargePageSizeInBytes \
    LogFile LoopStripMiningIter LoopUnrollLimit MaxGCPauseMillis MaxHeapFreeRatio MaxInlineLevel MaxInlineSize \
    MaxMetaspaceFreeRatio MaxMetaspaceSize MaxNewSize MaxPermSize MaxTenuringThreshold MaxTrivialSize MaxVectorSize \
    MetaspaceSize MinHeapFreeRatio MinHeapSize MinMetaspaceFreeRatio MinRAMFraction NativeMemoryTracking NewRatio \
    NewSize NonNMethodCodeHeapSize NonProfiledCodeHeapSize NumberOfGCLogFiles OldSize OnError ParallelCMSThreads \
    ParallelGCThreads PerBytecodeRecompilationCutoff PerMethodRecompilationCutoff PermSize PretenureSizeThreshold \
    ProfiledCodeHeapSize ReplayDataFile ReservedCodeCacheSize SharedArchiveFile SharedClassListFile \
    ShenandoahGCHeuristics ShenandoahGCMode SoftMaxHeapSize SoftRefLRUPolicyMSPerMB StackShadowPages \
    StringDeduplicationAgeThreshold StringTableSize SurvivorRatio TargetSurvivorRatio ThreadPriorityPolicy \
    TieredStopAtLevel TLABSize TrimNativeHeapInterval TypeProfileWidth UseAVX UseSSE VMThreadStackSize \
    ZAllocationSpikeTolerance ZCollectionInterval ZUncommitDelay";

/// Checks the form of a flag that changes nothing.
fn accept(name: &str, setting: Setting) -> Result<(), Problem> {
    let is_in = |list: &str| list.split(' ').any(|listed| listed == name);
    match FIXED.iter().find(|(fixed, _)| *fixed == name) {
        Some((_, Value::Switch(_))) => bool::parse(setting).map(drop),
        Some(_) => u64::parse(setting).map(drop),
        None if is_in(MEANINGLESS_SWITCHES) => bool::parse(setting).map(drop),
        None if is_in(MEANINGLESS_VALUES) => String::parse(setting).map(drop),
        None => Err(Problem::Unknown),
    }
}

#[derive(Clone, Copy)]
enum Setting<'a> {
    Switch(bool),
    Text(&'a str),
    Missing,
}

/// Why a flag was refused.
#[derive(Debug, PartialEq)]
pub enum Problem {
    Unknown,
    NeedsSign,
    NeedsValue,
    BadValue,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Switch(bool),
    Number(i64),
    Percentage(f64),
    Text(String),
}

/// A flag as it is reported.
pub struct Flag {
    pub name: &'static str,
    pub value: Value,
    pub was_given: bool,
}

impl Flags {
    /// Applies what follows `-XX:`.
    pub fn set(&mut self, option: &str) -> Result<(), Problem> {
        match (option.strip_prefix(['+', '-']), option.split_once('=')) {
            (Some(name), _) => self.assign(name, Setting::Switch(option.starts_with('+'))),
            (None, Some((name, text))) => self.assign(name, Setting::Text(text)),
            (None, None) => self.assign(option, Setting::Missing),
        }
    }

    /// Records that another spelling has set a flag.
    pub fn note_given(&mut self, name: &'static str) {
        self.given.push(name);
    }

    pub fn was_given(&self, name: &str) -> bool {
        self.given.contains(&name)
    }

    /// In the order of their names.
    pub fn report(&self) -> Vec<Flag> {
        let mut values = [&self.effective(), FIXED].concat();
        values.sort_by_key(|&(name, _)| name);
        values.into_iter().map(|(name, value)| Flag { name, value, was_given: self.was_given(name) }).collect()
    }
}

/// A line of `-XX:+PrintFlagsFinal`, in the columns that scripts cut HotSpot's into.
impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (kind, value) = match &self.value {
            Value::Switch(is_on) => ("bool", is_on.to_string()),
            Value::Number(number) => ("intx", number.to_string()),
            Value::Percentage(percentage) => ("double", format!("{percentage:.6}")),
            Value::Text(text) => ("ccstr", text.clone()),
        };
        let origin = if self.was_given { "command line" } else { "default" };
        write!(f, "{kind:>9} {:<40} = {value:<41} {{product}} {{{origin}}}", self.name)
    }
}

trait FlagType: Sized {
    fn parse(setting: Setting) -> Result<Self, Problem>;

    fn value(&self) -> Value;
}

impl Setting<'_> {
    fn text<T>(self, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, Problem> {
        match self {
            Setting::Text(text) => parse(text).ok_or(Problem::BadValue),
            Setting::Switch(_) => Err(Problem::NeedsValue),
            Setting::Missing => Err(Problem::BadValue),
        }
    }

    fn switch(self) -> Result<bool, Problem> {
        if let Setting::Switch(is_on) = self { Ok(is_on) } else { Err(Problem::NeedsSign) }
    }
}

macro_rules! flag_types {
    ($($type:ty: |$setting:ident| $parse:expr, |$it:ident| $value:expr;)*) => {
        $(impl FlagType for $type {
            fn parse($setting: Setting) -> Result<Self, Problem> {
                $parse
            }

            fn value(&self) -> Value {
                let $it = self;
                $value
            }
        })*
    };
}

flag_types! {
    bool: |setting| setting.switch(), |it| Value::Switch(*it);
    u64: |setting| setting.text(parse_size), |it| Value::Number((*it).try_into().unwrap_or(i64::MAX));
    i32: |setting| setting.text(|text| text.parse().ok()), |it| Value::Number((*it).into());
    f64: |setting| setting.text(|text| text.parse().ok().filter(|it| (0.0..=100.0).contains(it))),
        |it| Value::Percentage(*it);
    String: |setting| setting.text(|text| Some(text.into())), |it| Value::Text(it.clone());
}

/// A number of bytes, like `4096`, `0x1000` or `4k`.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let units = [('k', 10), ('m', 20), ('g', 30), ('t', 40)];
    let with_unit = units.into_iter().find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
    let (number, shift) = with_unit.unwrap_or((&text, 0));
    let (digits, radix) = number.strip_prefix("0x").map_or((number, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?.checked_mul(1 << shift)
}
