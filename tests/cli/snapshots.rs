//! Transcripts of each command, compared with the files in `snapshots/expected_*/`.
//!
//! After an intended change, run the tests with `INSTA_UPDATE=always` and review the diff.

mod sample_hub;
mod transcript;

mod errors;
mod hooks;
mod queries;
mod setup;
mod writes;
