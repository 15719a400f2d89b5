//! Reads a connection's settings from the files and variables that Snowflake's own tools use.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use nodetype::Problem;
use toml::{Table, Value};

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The supported keys. Others are ignored, as the files are shared with other tools.
const KEYS: [&str; 18] = [
    "account",
    "user",
    "username",
    "password",
    "role",
    "warehouse",
    "database",
    "schema",
    "host",
    "port",
    "protocol",
    "authenticator",
    "private_key_file",
    "private_key_path",
    "private_key_file_pwd",
    "private_key_raw",
    "token",
    "token_file_path",
];

/// One connection's settings. The values include secrets, so the type does not implement `Debug`.
pub struct Settings {
    values: HashMap<&'static str, String>,
    home: PathBuf,
}

impl Settings {
    /// Reads the connection `name`. Its own variables override the files, which override the variables for all
    /// connections.
    pub fn find(name: &str, environment: Environment<'_>) -> Result<Self, Problem> {
        let variable = |name: &str| environment(name).filter(|value| !value.is_empty());
        let home = PathBuf::from(variable("HOME").or_else(|| variable("USERPROFILE")).unwrap_or_default());
        let config_directory = find_config_directory(&home, &variable);
        let mut config = read(&config_directory.join("config.toml"))?;
        let mut connections =
            config.remove("connections").and_then(|it| it.try_into::<Table>().ok()).unwrap_or_default();
        connections.extend(read(&config_directory.join("connections.toml"))?);

        let configured = || config.get("default_connection_name").and_then(text);
        let default = variable("SNOWFLAKE_DEFAULT_CONNECTION_NAME").or_else(configured);
        let name = default.as_deref().filter(|_| name == "default").unwrap_or(name);
        let entry = connections.get(name).and_then(Value::as_table);
        let own = |key: &str| variable(&format!("SNOWFLAKE_CONNECTIONS_{name}_{key}").to_uppercase().replace('-', "_"));
        let general = |key: &str| variable(&format!("SNOWFLAKE_{}", key.to_uppercase()));
        // A misspelled name must not connect to the account in the general variables.
        if entry.is_none() && own("account").is_none() && (name != "default" || general("account").is_none()) {
            let file = config_directory.join("connections.toml");
            let add = format!("add a [{name}] section with its account, user and key or token to that file");
            let problem = Problem::new(format!("the connection is not defined in {}", file.display()));
            return Err(problem.with_suggestion(name, connections.keys(), add));
        }
        let in_file =
            |key: &str| entry?.iter().find(|(it, _)| it.eq_ignore_ascii_case(key)).and_then(|(_, it)| text(it));
        let value = |key| Some((key, own(key).or_else(|| in_file(key)).or_else(|| general(key))?));
        let mut values: HashMap<_, _> = KEYS.into_iter().filter_map(value).collect();
        if let Some(passphrase) = variable("PRIVATE_KEY_PASSPHRASE") {
            values.entry("private_key_file_pwd").or_insert(passphrase);
        }
        Ok(Self { values, home })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    pub fn require(&self, key: &str) -> Result<&str, Problem> {
        self.get(key).ok_or_else(|| Problem::new(format!("the connection has no `{key}`")).help("add that setting"))
    }

    /// Reads the file that the setting `key` names. An error omits the path, in case the value is the secret itself.
    pub fn read_file(&self, key: &str) -> Result<Option<String>, Problem> {
        let Some(path) = self.get(key) else { return Ok(None) };
        let path = path.strip_prefix("~/").map_or_else(|| path.into(), |rest| self.home.join(rest));
        let unreadable = |error| Problem::new(format!("cannot read the file that `{key}` names: {error}"));
        std::fs::read_to_string(path).map(|text| Some(text.trim().to_owned())).map_err(unreadable)
    }
}

fn find_config_directory(home: &Path, variable: Environment<'_>) -> PathBuf {
    let classic = Some(home.join(".snowflake")).filter(|config_directory| config_directory.is_dir());
    variable("SNOWFLAKE_HOME").map(PathBuf::from).or(classic).unwrap_or_else(|| {
        let settings = match std::env::consts::OS {
            "macos" => home.join("Library/Application Support"),
            "windows" => home.join(r"AppData\Local"),
            _ => variable("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from),
        };
        settings.join("snowflake")
    })
}

/// Parses the TOML file at `path`; a missing file is empty. An error has the line number but not the line, which may
/// contain a secret.
fn read(path: &Path) -> Result<Table, Problem> {
    let text = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        other => other.map_err(|error| Problem::new(format!("cannot read {}: {error}", path.display())))?,
    };
    text.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        Problem::new(format!("{}:{}: {}", path.display(), before.matches('\n').count() + 1, error.message()))
    })
}

fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .map(str::to_owned)
        .or_else(|| value.as_integer().map(|it| it.to_string()))
        .filter(|it| !it.is_empty())
}
