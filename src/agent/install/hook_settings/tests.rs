use std::fs;

use tempfile::TempDir;

use super::*;
use crate::agent::client::get_default_client;
use crate::agent::install::permission_rules::{add_permission_rules, remove_permission_rules};

/// A settings file in a temporary directory, with its install record.
struct Fixture {
    target: InstallTarget,
    record: InstallRecord,
    _directory: TempDir,
}

impl Fixture {
    fn new(text: Option<&str>) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("settings.json");
        if let Some(text) = text {
            fs::write(&path, text).unwrap();
        }
        let paths = InstallPaths::for_home_directory(directory.path());
        let target = InstallTarget::new(get_default_client(), &paths).with_settings_path(path);
        Self { target, record: InstallRecord::default(), _directory: directory }
    }

    fn load_settings(&self) -> HookSettings {
        HookSettings::load(&self.target).unwrap()
    }

    fn read_text(&self) -> Option<String> {
        fs::read_to_string(&self.target.settings_path).ok()
    }

    /// Returns whether the file changed.
    fn install_hooks(&mut self) -> bool {
        let mut settings = self.load_settings();
        settings.add_hooks(&self.target, &mut self.record).unwrap();
        add_permission_rules(&mut settings.file, &list_rules(), &mut self.record).unwrap();
        self.record.client_name = "client".to_owned();
        let Some(change) = settings.file.plan_change(None).unwrap() else {
            return false;
        };
        change.apply().unwrap();
        true
    }

    fn uninstall_hooks(&self) {
        let mut settings = self.load_settings();
        settings.remove_hooks(&self.target.paths, Some(&self.record)).unwrap();
        remove_permission_rules(&mut settings.file, &list_rules(), &self.record).unwrap();
        settings.file.plan_change(Some(&self.record)).unwrap().unwrap().apply().unwrap();
    }
}

fn list_rules() -> [String; 2] {
    ["first".to_owned(), "second".to_owned()]
}

#[test]
fn uninstall_restores_original_bytes() {
    let original_texts = [
        None,
        Some(""),
        Some("\u{feff} \r\n"),
        Some("{ }"),
        Some("{\"hooks\": {\"Stop\": [ ]}, \"permissions\": { }}"),
        Some("{\r\n\t\"permissions\": {\"allow\": [\"second\"]},\r\n\t\"number\": 1.50\r\n}"),
        Some(r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"notify"}]}]}}"#),
    ];
    for original_text in original_texts {
        let mut fixture = Fixture::new(original_text);
        fixture.install_hooks();
        assert!(may_have_managed_hooks(&fixture.target), "{original_text:?}");
        fixture.uninstall_hooks();
        assert_eq!(fixture.read_text().as_deref(), original_text);
    }
}

#[test]
fn second_install_changes_neither_file_nor_preexisting_rules() {
    let mut fixture = Fixture::new(None);
    assert!(fixture.install_hooks());
    assert!(!fixture.install_hooks());
    assert!(fixture.record.preexisting_rules.is_empty());
}

#[test]
fn install_updates_first_entry_in_place_and_removes_duplicates() {
    let managed_group = json!({"hooks": [{"command": "/old/director/hooks/stop.sh"}]});
    let user_group = json!({"hooks": [{"command": "notify"}]});
    let text = json!({"hooks": {"Stop": [managed_group, user_group, managed_group]}}).to_string();
    let mut fixture = Fixture::new(Some(&text));
    fixture.install_hooks();
    let command_line = fixture.target.paths.format_hook_command(HookEvent::Stop.get_hook());
    let expected = json!([{"hooks": [{"command": command_line}]}, user_group]);
    assert_eq!(fixture.load_settings().file.parse_value().unwrap()["hooks"]["Stop"], expected);
}

#[test]
fn load_rejects_malformed_structure() {
    for text in
        ["{", "[]", r#"{"hooks": []}"#, r#"{"hooks": {"Stop": {}}}"#, r#"{"permissions": {"allow": 1}}"#]
    {
        let fixture = Fixture::new(Some(text));
        let error = HookSettings::load(&fixture.target).unwrap_err();
        assert!(error.to_string().contains("settings.json is malformed"), "{text}: {error}");
        assert!(may_have_managed_hooks(&fixture.target), "{text}");
    }
}
