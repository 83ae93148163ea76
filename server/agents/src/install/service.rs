//! `postil watch` as a systemd user unit or a launchd agent.

use super::{Entry, InstallEnv, Os, Part, Setup};

pub(super) const SETUP: Setup =
    Setup { name: "service", programs: &[], folder: |site| site.home.clone(), entries, steps: &[] };

fn entries(site: &InstallEnv) -> Vec<Entry> {
    let (file, text) = match site.os {
        _ if site.project.is_some() => return Vec::new(),
        Os::Windows => return Vec::new(),
        Os::Linux => (site.xdg_config().join("systemd/user/postil.service"), unit(site)),
        Os::MacOs => (site.home.join("Library/LaunchAgents/postil.plist"), agent(site)),
    };
    vec![Entry::file(Part::Base, file, text)]
}

fn unit(site: &InstallEnv) -> String {
    let quote =
        |word: &str| format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"));
    let (program, data_folder) = site.launch();
    let variable =
        data_folder.map(|folder| format!("Environment={}\n", quote(&format!("POSTIL_HOME={folder}"))));
    format!(
        "[Unit]\nDescription=Keep Postil's indexes current\n\n[Service]\nExecStart={} watch\n{}Nice=10\nRestart=on-failure\nRestartSec=60\n\n\
         [Install]\nWantedBy=default.target\n",
        quote(&program),
        variable.unwrap_or_default(),
    )
}

fn agent(site: &InstallEnv) -> String {
    let string = |text: &str| format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;"));
    let (program, data_folder) = site.launch();
    let variable = data_folder.map(|folder| {
        format!("  <key>EnvironmentVariables</key><dict><key>POSTIL_HOME</key>{}</dict>\n", string(&folder))
    });
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>postil</string>
  <key>ProgramArguments</key><array>{}<string>watch</string></array>
{}  <key>RunAtLoad</key><true/>
  <key>ProcessType</key><string>Background</string>
</dict>
</plist>
"#,
        string(&program),
        variable.unwrap_or_default(),
    )
}
