//! The causes of a failed run.

use std::time::Duration;

use wasmtime::Trap;

use super::interface::INTERFACE_VERSION;
use crate::model::scope::Scope;
use crate::util::error::Error;
use crate::util::limits::MIB;

/// A failure that the component caused. The renderer prepends the name of the view.
#[derive(Debug, thiserror::Error)]
pub(in crate::view) enum ViewError {
    #[error("the file is not WebAssembly")]
    NotWebAssembly,
    #[error("the file is a core WebAssembly module, not a component")]
    CoreModule,
    #[error("the file is not a valid component: {0:#}")]
    InvalidComponent(wasmtime::Error),
    #[error("the file changed while the view was loading")]
    FileChanged,
    #[error("the component is still being compiled, and will be ready for the next session")]
    CompilationPending,

    #[error("the search index is still being built, and will be ready for the next session")]
    IndexPending,

    #[error("the component does not match director's plugin interface: {0:#}")]
    InterfaceMismatch(wasmtime::Error),
    #[error("interface version {0} is too new for this director, which provides {INTERFACE_VERSION}")]
    InterfaceTooNew(String),
    #[error("interface version {0} is too old for this director, which provides {INTERFACE_VERSION}")]
    InterfaceTooOld(String),

    #[error("the run exceeded its fuel limit (fuel = {fuel})")]
    FuelExhausted { fuel: u64 },
    #[error("the plugins of a session start exceeded their timeout of {} ms", timeout.as_millis())]
    TimedOut { timeout: Duration },
    #[error("the run exceeded its memory limit (memory_mb = {})", max_bytes / MIB)]
    MemoryLimitExceeded { max_bytes: usize },
    #[error("the output exceeds its size limit (output_mb = {})", max_bytes / MIB)]
    OutputLimitExceeded { max_bytes: usize },
    #[error("the output is empty")]
    EmptyOutput,
    #[error("the output has {byte_count} bytes, over its budget of {max_bytes}")]
    BudgetExceeded { byte_count: usize, max_bytes: usize },
    #[error(
        "line {line_number} of the output contains the control character U+{:04X}",
        u32::from(*character)
    )]
    ControlCharacterInOutput { line_number: usize, character: char },

    #[error("{0}")]
    ReturnedError(String),
    #[error("the component overflowed its stack")]
    StackOverflow,
    #[error("the component crashed ({0})")]
    Trapped(Trap),
    #[error("{cause}. Error output:\n  {stderr_tail}")]
    AbortedWithStderr { cause: Box<Self>, stderr_tail: String },

    #[error(
        "the view requested project \"{project}\", which is outside its scope ({})",
        describe_scope(scope)
    )]
    ProjectOutOfScope { project: String, scope: Scope },
    #[error("the view passed \"{0}\", which is not an event id")]
    InvalidEventId(String),
    #[error("the view's filter has the unknown kind \"{0}\"")]
    UnknownKind(String),
    #[error("the view's filter has the unknown lifecycle \"{0}\"")]
    UnknownLifecycle(String),

    #[error("the component called exit")]
    ExitCalled,
    #[error("the component tried to sleep, which the sandbox does not allow")]
    SleepCalled,
    #[error("the component called wasi:{0}, but a view has no files, network or environment")]
    UnsupportedWasiCall(String),
    #[error("the component opened more than {0} WASI handles")]
    HandleLimitExceeded(u32),
}

impl ViewError {
    /// Returns the key under `[plugins.NAME]` of the limit that was exceeded.
    pub(in crate::view) fn get_limit_config_key(&self) -> Option<&'static str> {
        match self {
            Self::FuelExhausted { .. } => Some("fuel"),
            Self::MemoryLimitExceeded { .. } => Some("memory_mb"),
            Self::OutputLimitExceeded { .. } => Some("output_mb"),
            _ => None,
        }
    }

    /// Returns whether the view ended normally, and returned an error message.
    pub(in crate::view) fn is_returned_error(&self) -> bool {
        match self {
            Self::AbortedWithStderr { cause, .. } => cause.is_returned_error(),
            _ => matches!(self, Self::ReturnedError(_)),
        }
    }

    pub(in crate::view) fn get_hint(&self) -> Option<&'static str> {
        match self {
            Self::NotWebAssembly => Some("a plugin is a NAME.wasm component or a NAME.j2 template"),
            Self::CoreModule => {
                Some("build with `director plugin build`, or wrap the module with `wasm-tools component new`")
            }
            Self::InvalidComponent(_) => Some("rebuild the plugin"),
            Self::FileChanged => Some("run the command again"),
            Self::InterfaceMismatch(_) | Self::InterfaceTooOld(_) => {
                Some("rebuild the plugin against this director's wit/projection.wit")
            }
            Self::InterfaceTooNew(_) => Some("upgrade director"),
            Self::ControlCharacterInOutput { .. } => Some("return plain text, without terminal escapes"),
            Self::TimedOut { .. } => Some("check the view for an infinite loop, or read fewer entries"),
            Self::StackOverflow => Some("check the view for infinite recursion"),
            Self::ExitCalled => Some("return the text or an error from `render` instead"),
            Self::AbortedWithStderr { cause, .. } => cause.get_hint(),
            _ => None,
        }
    }
}

fn describe_scope(scope: &Scope) -> &str {
    match scope {
        Scope::Hub => "the readable projects of the hub",
        Scope::Project(project_key) => project_key.as_str(),
    }
}

/// Carries an error of the host through wasmtime, which requires `std::error::Error`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct HostError(pub(super) Error);
