//! SHA-256 in hexadecimal.

use sha2::{Digest, Sha256};

pub(crate) const SHORT_HASH_LENGTH: usize = 8;

pub(crate) fn compute_sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Returns the first eight hex digits of the SHA-256 of `parts` joined by NUL.
pub(crate) fn compute_short_hash(parts: &[&str]) -> String {
    let mut hash = compute_sha256_hex(parts.join("\0"));
    hash.truncate(SHORT_HASH_LENGTH);
    hash
}
