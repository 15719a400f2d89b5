//! Builds an authenticating client from a connection's settings.

use std::net::IpAddr;
use std::time::Duration;

use nodetype::Problem;
use serde_json::json;
use snowflake_connector_rs::{
    AuthConfig, Client, ClientConfig, EndpointConfig, KeyPairConfig, QueryConfig, SessionConfig,
};

use super::connections::Settings;

/// Snowflake's own statement timeout. The client's default would abort a load after five minutes.
const STATEMENT_TIMEOUT: Duration = Duration::from_hours(48);

pub fn client(settings: &Settings) -> Result<Client, Problem> {
    let user = settings.get("username").map_or_else(|| settings.require("user"), Ok)?;
    let account = settings.require("account")?;
    let address = address(account, settings.get("host"), settings.get("port"), settings.get("protocol"))?;
    let endpoint = address.parse().map_err(|_| Problem::new(format!("`{address}` is not a valid address")))?;
    // The region in an account locator is part of its address, not of its name.
    let config = ClientConfig::new(user, account.split('.').next().unwrap_or(account), build_credential(settings)?)
        .with_endpoint(EndpointConfig::custom_base_url(endpoint))
        .with_session(build_session_config(settings))
        .with_query(QueryConfig::new().with_query_response_timeout(STATEMENT_TIMEOUT));
    Client::new(config).map_err(|error| Problem::new(error.to_string()))
}

pub fn address(
    account: &str,
    host: Option<&str>,
    port: Option<&str>,
    protocol: Option<&str>,
) -> Result<String, Problem> {
    let is_account = account.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if !is_account || account.ends_with(".snowflakecomputing.com") {
        let problem = Problem::new(format!("`{account}` is not an account identifier"));
        return Err(problem.help("write it like myorg-myaccount, without https:// or the domain"));
    }
    let host = host.map_or_else(|| format!("{account}.snowflakecomputing.com"), str::to_owned);
    let is_local =
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|it: IpAddr| it.is_loopback());
    let protocol = protocol.unwrap_or("https").to_ascii_lowercase();
    if protocol != "https" && !is_local {
        let problem = Problem::new(format!("protocol {protocol} would send its credentials to {host} unencrypted"));
        return Err(problem.help("use https"));
    }
    let port = port.map(|port| format!(":{port}")).unwrap_or_default();
    Ok(format!("{protocol}://{host}{port}"))
}

fn build_credential(settings: &Settings) -> Result<AuthConfig, Problem> {
    let has = |keys: &[&str]| keys.iter().any(|key| settings.get(key).is_some());
    let token = || match settings.read_file("token_file_path")? {
        Some(token) => Ok(token),
        None => settings
            .require(if has(&["token"]) || !has(&["password"]) { "token" } else { "password" })
            .map(str::to_owned),
    };
    match settings.get("authenticator").unwrap_or("snowflake").to_ascii_lowercase().as_str() {
        "snowflake_jwt" => key_pair(settings),
        "snowflake" if has(&["private_key_file", "private_key_path", "private_key_raw"]) => key_pair(settings),
        "snowflake" if has(&["password"]) => settings.require("password").map(AuthConfig::password),
        "snowflake" if !has(&["token", "token_file_path"]) => {
            Err(Problem::new("the connection has no credential").help("add `private_key_file`, `token` or `password`"))
        }
        // Snowflake accepts an access token as a password.
        "snowflake" | "programmatic_access_token" => token().map(AuthConfig::password),
        "oauth" => token().map(AuthConfig::oauth),
        other => Err(Problem::new(format!("the authenticator `{other}` is not supported"))
            .help("use snowflake_jwt, programmatic_access_token, oauth or snowflake")),
    }
}

fn key_pair(settings: &Settings) -> Result<AuthConfig, Problem> {
    let in_file = settings.read_file("private_key_file")?.or(settings.read_file("private_key_path")?);
    let pem = in_file.or_else(|| settings.get("private_key_raw").map(|pem| pem.trim().to_owned()));
    let pem = pem.ok_or_else(|| Problem::new("the connection has no private key").help("add `private_key_file`"))?;
    Ok(AuthConfig::key_pair(match pem.contains("BEGIN ENCRYPTED PRIVATE KEY") {
        true => KeyPairConfig::from_encrypted_pem(pem, settings.require("private_key_file_pwd")?),
        false => KeyPairConfig::from_pem(pem),
    }))
}

/// Pins the parameters that generated SQL relies on, whatever the account or the user has set.
fn build_session_config(settings: &Settings) -> SessionConfig {
    let pinned = [
        ("ABORT_DETACHED_QUERY", json!(true)),
        ("AUTOCOMMIT", json!(true)),
        ("ERROR_ON_NONDETERMINISTIC_MERGE", json!(true)),
        ("QUERY_TAG", json!(super::session::DEFAULT_TAG)),
        ("QUOTED_IDENTIFIERS_IGNORE_CASE", json!(false)),
        ("TIMESTAMP_TYPE_MAPPING", json!("TIMESTAMP_NTZ")),
        ("TIMEZONE", json!("UTC")),
        ("TRANSACTION_ABORT_ON_ERROR", json!(true)),
    ];
    let pin = |session: SessionConfig, (name, value)| session.with_session_parameter(name, value);
    let mut session = pinned.into_iter().fold(SessionConfig::new(), pin);
    let mut set = |key, with: fn(SessionConfig, String) -> SessionConfig| {
        if let Some(value) = settings.get(key) {
            session = with(std::mem::take(&mut session), value.to_owned());
        }
    };
    set("role", SessionConfig::with_role);
    set("warehouse", SessionConfig::with_warehouse);
    set("database", SessionConfig::with_database);
    set("schema", SessionConfig::with_schema);
    session
}
