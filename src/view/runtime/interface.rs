//! The bindings for `wit/projection.wit`, and its version.

use wasmtime::component::Component;

pub(super) use self::bindings::Projection;
pub(super) use self::bindings::director::projection::{
    ledger as wit, plugin as wit_plugin, queries as wit_queries, session as wit_session, time as wit_time,
};
use super::error::ViewError;

mod bindings {
    wasmtime::component::bindgen!({ path: "wit", world: "projection", imports: { default: trappable } });
}

const PACKAGE_PREFIX: &str = "director:projection/";
pub(super) const INTERFACE_VERSION: InterfaceVersion = InterfaceVersion { major: 1, minor: 1 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct InterfaceVersion {
    major: u64,
    minor: u64,
}

impl InterfaceVersion {
    /// A missing or invalid number counts as 0.
    fn parse(text: &str) -> Self {
        let mut numbers = text.split('.').map(|number| number.parse().unwrap_or(0));
        let major = numbers.next().unwrap_or(0);
        let minor = numbers.next().unwrap_or(0);
        Self { major, minor }
    }
}

impl std::fmt::Display for InterfaceVersion {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}.{}.0", self.major, self.minor)
    }
}

/// Returns the name under which the host provides the interface `interface_name`.
pub(super) fn format_import_name(interface_name: &str) -> String {
    format!("{PACKAGE_PREFIX}{interface_name}@{INTERFACE_VERSION}")
}

/// Splits the name of an import into the interface name and the version, which may be empty.
pub(super) fn split_import_name(import_name: &str) -> (&str, &str) {
    import_name.split_once('@').unwrap_or((import_name, ""))
}

/// Fails if `component` imports a version of the interface that the host does not provide.
pub(super) fn check_imported_version(component: &Component) -> Result<(), ViewError> {
    for (import_name, _) in component.component_type().imports(component.engine()) {
        let (interface_name, version) = split_import_name(import_name);
        if interface_name.starts_with(PACKAGE_PREFIX) {
            check_version(version)?;
        }
    }
    Ok(())
}

fn check_version(version: &str) -> Result<(), ViewError> {
    let imported_version = InterfaceVersion::parse(version);
    if imported_version > INTERFACE_VERSION {
        return Err(ViewError::InterfaceTooNew(version.to_owned()));
    }
    if imported_version.major < INTERFACE_VERSION.major {
        return Err(ViewError::InterfaceTooOld(version.to_owned()));
    }
    Ok(())
}

#[cfg(test)]
pub(super) const WIT_SOURCE: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/wit/projection.wit"));

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn interface_version_matches_wit_package() {
        assert!(WIT_SOURCE.contains(&format!("package director:projection@{INTERFACE_VERSION};")));
    }

    #[test]
    fn check_version_accepts_any_patch_release() {
        assert_matches!(check_version("1.0.9"), Ok(()));
    }

    #[test]
    fn check_version_rejects_newer_minor_and_older_major() {
        assert_matches!(check_version("1.99.0"), Err(ViewError::InterfaceTooNew(_)));
        assert_matches!(check_version("2.0.0"), Err(ViewError::InterfaceTooNew(_)));
        assert_matches!(check_version("0.9.0"), Err(ViewError::InterfaceTooOld(_)));
        assert_matches!(check_version(""), Err(ViewError::InterfaceTooOld(_)));
    }
}
