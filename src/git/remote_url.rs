//! Normalizes remote URLs. Project keys derive from the result, so it must never change for any input.

/// Returns `host/path`: without scheme, user, port, query and a final `.git` or `/`, and with a lowercase host.
pub(super) fn normalize_remote_url(url: &str) -> String {
    let url = url.trim();
    let (authority, path) = match url.split_once("://") {
        Some((_, remainder)) => split_url(remainder),
        None => split_scp_address(url),
    };
    let path = strip_query(path).trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/');
    format!("{}/{path}", extract_host(authority))
}

/// Splits the part of a URL after its scheme into the authority and the path.
fn split_url(remainder: &str) -> (&str, &str) {
    let (authority, path) = remainder.split_once('/').unwrap_or((remainder, ""));
    // A password can contain a slash, in which case the host follows a later `@`.
    let has_at_prefixed_segment = path.starts_with('@') || path.contains("/@");
    let path_without_query = path.split(['?', '#']).next().unwrap_or_default();
    if authority.contains(':')
        && !has_at_prefixed_segment
        && let Some(at_offset) = path_without_query.rfind('@')
        && let Some(host_and_path) = path[at_offset + 1..].split_once('/')
    {
        return host_and_path;
    }
    (authority, path)
}

/// Splits `[user@]host:path` into the host and the path. A local path has an empty host.
fn split_scp_address(address: &str) -> (&str, &str) {
    let mut address = address;
    if let Some((user, remainder)) = address.split_once('@')
        && !user.contains('/')
        && remainder.contains(':')
    {
        address = remainder;
    }
    match address.split_once(':') {
        Some((host, path)) if !host.contains('/') => (host, path),
        _ => ("", address),
    }
}

fn extract_host(authority: &str) -> String {
    let host_and_port = strip_query(authority.rsplit('@').next().unwrap_or_default());
    match host_and_port.rsplit_once(':') {
        // A bracket after the last colon ends an IPv6 address that has no port.
        Some((host, port)) if !port.contains(']') => host.to_lowercase(),
        _ => host_and_port.to_lowercase(),
    }
}

fn strip_query(text: &str) -> &str {
    text.split(['?', '#', ';']).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_remote_are_equal() {
        let urls = [
            "https://example.com/acme/api",
            "https://Example.COM:8443/acme/api.git/",
            "git@example.com:acme/api.git",
            "example.com:/acme/api",
            "ssh://git@example.com:22/acme/api.git",
            " git://example.com/acme/api#main\n",
        ];
        for url in urls {
            assert_eq!(normalize_remote_url(url), "example.com/acme/api", "{url}");
        }
    }

    #[test]
    fn credentials_are_removed() {
        let urls = [
            "https://user:token@example.com/acme/api.git",
            "https://user:to/ken@example.com/acme/api.git",
            "https://user:to@ken@example.com/acme/api.git",
            "https://example.com/acme/api.git?access_token=token",
            "https://example.com/acme/api;token=token",
        ];
        for url in urls {
            assert_eq!(normalize_remote_url(url), "example.com/acme/api", "{url}");
        }
    }

    #[test]
    fn paths_and_unusual_hosts_are_preserved() {
        let cases = [
            ("https://example.com/Acme/API", "example.com/Acme/API"),
            ("https://example.com:8443/@acme/api", "example.com/@acme/api"),
            ("ssh://git@[::1]/api", "[::1]/api"),
            ("ssh://git@[::1]:22/api", "[::1]/api"),
            ("/srv/git/a@b:c.git", "/srv/git/a@b:c"),
            ("file:///srv/git/api.git", "/srv/git/api"),
            ("../api", "/../api"),
        ];
        for (url, expected) in cases {
            assert_eq!(normalize_remote_url(url), expected, "{url}");
        }
    }
}
