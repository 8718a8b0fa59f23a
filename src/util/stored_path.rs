//! Paths in JSON. One that is not UTF-8 is stored as an array of bytes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredPath(#[serde(with = "self")] pub(crate) PathBuf);

#[derive(Deserialize)]
#[serde(untagged)]
enum PathEncoding {
    Text(String),
    Bytes(Vec<u8>),
}

pub(crate) fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    match path.to_str() {
        Some(text) => serializer.serialize_str(text),
        None => serializer.collect_seq(path.as_os_str().as_encoded_bytes()),
    }
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    match PathEncoding::deserialize(deserializer)? {
        PathEncoding::Text(text) => Ok(PathBuf::from(text)),
        PathEncoding::Bytes(bytes) => Ok(decode_path(&bytes)),
    }
}

/// Lossless on Unix, where a path is any sequence of bytes.
pub(crate) fn decode_path(bytes: &[u8]) -> PathBuf {
    cfg_select! {
        unix => PathBuf::from(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)),
        _ => PathBuf::from(String::from_utf8_lossy(bytes).into_owned()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn path_round_trips_as_text_or_bytes() {
        for (bytes, expected_json) in [(&b"/a"[..], "\"/a\""), (b"/\xe9", "[47,233]")] {
            let path = StoredPath(decode_path(bytes));
            assert_eq!(serde_json::to_string(&path).unwrap(), expected_json);
            assert_eq!(serde_json::from_str::<StoredPath>(expected_json).unwrap(), path);
        }
    }
}
