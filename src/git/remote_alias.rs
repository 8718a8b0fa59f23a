//! Maps the addresses under which a hosting service offers one repo to a single one.

/// Hosts that serve ssh on the https port, each with its main host.
const ALTERNATE_HOSTS: [(&str, &str); 3] = [
    ("ssh.github.com", "github.com"),
    ("altssh.gitlab.com", "gitlab.com"),
    ("altssh.bitbucket.org", "bitbucket.org"),
];
const AZURE_HOST: &str = "dev.azure.com";

/// Returns the form in which `remote`, a normalized `host/path`, is compared. Keys do not derive from it.
pub(crate) fn canonicalize_remote(remote: &str) -> String {
    // Letter case is significant in a local path.
    if remote.starts_with('/') {
        return remote.to_owned();
    }
    let remote = remote.to_lowercase().replace("%20", " ");
    let mut segments: Vec<&str> = remote.split('/').filter(|segment| !segment.is_empty()).collect();
    if let Some(host) = segments.first_mut() {
        *host = get_main_host(host);
    }
    if let Some([organization, project, repo]) = parse_azure_repo(&segments) {
        return format!("{AZURE_HOST}/{organization}/{project}/{repo}");
    }
    // Bitbucket Data Center has this prefix only in https URLs.
    if let [host, "scm", project, repo] = segments[..] {
        return format!("{host}/{project}/{repo}");
    }
    segments.join("/")
}

fn get_main_host(host: &str) -> &str {
    for (alternate_host, main_host) in ALTERNATE_HOSTS {
        if host == alternate_host {
            return main_host;
        }
    }
    host.strip_prefix("www.").unwrap_or(host)
}

/// Returns the organization, project and repo of an Azure DevOps remote. An omitted project has the repo's name.
fn parse_azure_repo<'a>(segments: &[&'a str]) -> Option<[&'a str; 3]> {
    let (organization, path) = match *segments {
        ["ssh.dev.azure.com" | "vs-ssh.visualstudio.com", "v3", organization, project, repo] => {
            return Some([organization, project, repo]);
        }
        [AZURE_HOST, organization, ref path @ ..] => (organization, path),
        [host, "defaultcollection", ref path @ ..] | [host, ref path @ ..] => {
            (host.strip_suffix(".visualstudio.com")?, path)
        }
        [] => return None,
    };
    match *path {
        [project, "_git", repo] => Some([organization, project, repo]),
        ["_git", repo] => Some([organization, repo, repo]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::super::remote_url::normalize_remote_url;
    use super::*;

    #[track_caller]
    fn assert_canonical_form(urls: &[&str], expected: &str) {
        for url in urls {
            assert_eq!(canonicalize_remote(&normalize_remote_url(url)), expected, "{url}");
        }
    }

    #[test]
    fn letter_case_and_alternate_hosts_are_equal() {
        let urls = ["https://www.github.com/Acme/Shop.git", "ssh://git@ssh.github.com:443/acme//shop"];
        assert_canonical_form(&urls, "github.com/acme/shop");
    }

    #[test]
    fn azure_devops_layouts_are_equal() {
        let urls = [
            "https://acme@dev.azure.com/acme/Web%20Shop/_git/api",
            "git@ssh.dev.azure.com:v3/acme/Web Shop/api",
            "acme@vs-ssh.visualstudio.com:v3/acme/Web%20Shop/api",
            "https://acme.visualstudio.com/Web%20Shop/_git/api",
            "https://acme.visualstudio.com/DefaultCollection/Web%20Shop/_git/api",
        ];
        assert_canonical_form(&urls, "dev.azure.com/acme/web shop/api");
        assert_canonical_form(&["https://dev.azure.com/acme/_git/api"], "dev.azure.com/acme/api/api");
    }

    #[test]
    fn bitbucket_data_center_layouts_are_equal() {
        let urls = ["https://git.example/scm/ACME/api.git", "ssh://git@git.example:7999/acme/api.git"];
        assert_canonical_form(&urls, "git.example/acme/api");
    }

    #[test]
    fn local_path_and_owner_named_scm_are_preserved() {
        assert_canonical_form(&["/srv/Git/API.git"], "/srv/Git/API");
        assert_canonical_form(&["https://git.example/scm/api"], "git.example/scm/api");
    }
}
