//! Opens files written by director 2.0.0, and checks that the current binary still writes the same keys.
//!
//! Most readers replace a missing key with a default, so a successful read proves nothing. Each test
//! asserts on behavior that depends on a stored value, or that a rewrite of the file preserves it.

mod fixture;

mod fleet;
mod health;
mod identity;
mod install;
mod log;
mod notify;
mod pending_writes;
mod sync;
mod trust;
