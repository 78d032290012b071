//! The list of commands in `gavel --help`, grouped by task.

use clap::Command;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Write and test policies", &["init", "eval", "test", "check", "diff", "fmt", "import"]),
    ("Guard agents and servers", &["hook", "wrap", "serve", "doctor"]),
    ("Reach MCP servers", &["tools", "search", "login", "logout"]),
    ("See what agents call", &["observe", "report", "suggest"]),
    ("Approve and audit calls", &["approvals", "console", "audit", "limits"]),
    ("Set up your editor and shell", &["lsp", "completions"]),
];

/// clap has one heading for all commands, so they are written into its template.
pub(crate) fn grouped(gavel: Command) -> Command {
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in GROUPS {
        let line = |name| {
            let about = gavel.find_subcommand(name)?.get_about()?;
            Some(format!("  {name:<13}{about}\n"))
        };
        let lines: String = names.iter().filter_map(line).collect();
        if !lines.is_empty() {
            template += &format!("\n{heading}:\n{lines}");
        }
    }
    template += "\nOptions:\n{options}\n\n`gavel help COMMAND` says more about one.{after-help}";
    gavel.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        for command in crate::Cli::command().get_subcommands().map(Command::get_name) {
            let groups = GROUPS.iter().filter(|(_, names)| names.contains(&command));
            assert_eq!(groups.count(), 1, "{command}");
        }
    }

    fn check_wording(parent: &Command) {
        for command in parent.get_subcommands() {
            let about = command.get_about().unwrap().to_string();
            let verb = about.split([' ', ',']).next().unwrap();
            assert!(verb.starts_with(char::is_uppercase) && !verb.ends_with('s'), "{about}");
            assert!(!about.ends_with('.') && about.len() <= 80, "{about}");
            check_wording(command);
        }
    }

    #[test]
    fn every_command_is_described_by_one_imperative_line() {
        check_wording(&crate::Cli::command());
    }
}
