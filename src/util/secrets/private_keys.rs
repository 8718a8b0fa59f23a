//! Finds private keys in PEM format.

use super::entropy::is_random;
use super::words::{SecretMatch, Word, contains_any, count_prefix, truncate_text};

const DELIMITER: &str = "-----";
const MAX_LABEL_BYTES: usize = 48;
/// The key material starts within this distance of the label, after any headers.
const MAX_HEADER_BYTES: usize = 256;
const MIN_MATERIAL_LENGTH: usize = 20;
/// A shorter line is the last one of the key.
const MIN_FULL_LINE_LENGTH: usize = 40;

/// `-----BEGIN` in Base64.
const ENCODED_HEADER: &str = "LS0tLS1CRUdJTi";
/// `PRIVATE KEY` in Base64, at each of the three alignments.
const ENCODED_LABELS: &[&str] = &["UFJJVkFURSBLRV", "BSSVZBVEUgS0VZ", "QUklWQVRFIEtFW"];

/// `word` must end with `---BEGIN`. The match is the key material, without the header and the footer.
pub(super) fn find_private_key(word: Word) -> Option<SecretMatch> {
    let (label, _) = truncate_text(word.get_following_text(), MAX_LABEL_BYTES).split_once(DELIMITER)?;
    if !label.contains("PRIVATE KEY") {
        return None;
    }
    let content_start = word.end + label.len() + DELIMITER.len();
    let remainder = &word.text[content_start..];
    let (content, following_text) = remainder.split_once(DELIMITER).unwrap_or((remainder, ""));
    let material_offset = find_key_material(truncate_text(content, MAX_HEADER_BYTES))?;
    let material = &content[material_offset..];
    let length = if following_text.starts_with("END ") {
        material.trim_end().trim_suffix("\\n").len()
    } else {
        get_truncated_key_length(material)
    };
    let start = content_start + material_offset;
    Some(SecretMatch { range: start..start + length, description: "a private key" })
}

fn find_key_material(content: &str) -> Option<usize> {
    let mut offset = 0;
    while offset < content.len() {
        let remainder = &content.as_bytes()[offset..];
        if remainder.starts_with(b"\\n") {
            offset += 2;
            continue;
        }
        let length = count_prefix(remainder, is_base64_byte);
        if length >= MIN_MATERIAL_LENGTH && is_key_material(&content[offset..offset + length]) {
            return Some(offset);
        }
        offset += length.max(1);
    }
    None
}

/// A hash has no uppercase letters.
fn is_key_material(text: &str) -> bool {
    text.contains(char::is_uppercase) && text.contains(char::is_lowercase) && is_random(text)
}

/// Returns the length of the Base64 lines that start `material`, which has no footer.
fn get_truncated_key_length(material: &str) -> usize {
    let mut length = 0;
    let mut remainder = material;
    loop {
        let line_length = count_prefix(remainder.as_bytes(), is_base64_byte);
        remainder = &remainder[line_length..];
        if line_length > 0 {
            length = material.len() - remainder.len();
        }
        if line_length < MIN_FULL_LINE_LENGTH {
            return length;
        }
        remainder = remainder.trim_start().trim_prefix("\\r").trim_prefix("\\n");
    }
}

/// Returns the length of the Base64-encoded PEM key that starts `text`, as in a kubeconfig.
pub(super) fn match_encoded_private_key(text: &str) -> Option<usize> {
    if text.starts_with(ENCODED_HEADER) && contains_any(truncate_text(text, MAX_LABEL_BYTES), ENCODED_LABELS)
    {
        return Some(count_prefix(text.as_bytes(), is_base64_byte));
    }
    None
}

fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
