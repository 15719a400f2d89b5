use getrandom::SysRng;
use rsa::PrivateKey;
use rsa::pkcs8::{EncodePrivateKey, LineEnding};

use super::*;

const SECRET: &str = "hunter2";
const LOCKED_KEY: &str = "-----BEGIN ENCRYPTED PRIVATE KEY-----";

/// Returns the login request that is sent for `settings`, or the error.
fn login(settings: &str) -> std::result::Result<serde_json::Value, String> {
    let mock = Mock::start();
    let text = format!("[test]\naccount = 'xy1.eu-central-1'\nuser = 'u'\n{settings}");
    let files = [("connections.toml", text.as_str()), ("token", "from file\n"), ("locked.p8", LOCKED_KEY)];
    connect(&mock, "test", &files, &[]).map(|_| mock.logins().remove(0)).map_err(|error| error.to_string())
}

#[test]
fn each_kind_of_credential_signs_in() {
    let password = login("password = 'p'").unwrap();
    assert_eq!((&password["ACCOUNT_NAME"], &password["PASSWORD"]), (&json!("xy1"), &json!("p")));
    assert_eq!(password["SESSION_PARAMETERS"]["TIMEZONE"], "UTC");
    assert_eq!(login("authenticator = 'PROGRAMMATIC_ACCESS_TOKEN'\ntoken = 't'").unwrap()["PASSWORD"], "t");
    let oauth = login("authenticator = 'oauth'\ntoken_file_path = '{folder}/token'").unwrap();
    assert_eq!((&oauth["AUTHENTICATOR"], &oauth["TOKEN"]), (&json!("OAUTH"), &json!("from file")));
    let key = PrivateKey::new(&mut SysRng, 1024).unwrap().to_pkcs8_pem(LineEnding::LF).unwrap();
    let key_pair = login(&format!("private_key_raw = '''{}'''", *key)).unwrap();
    assert_eq!(key_pair["AUTHENTICATOR"], "SNOWFLAKE_JWT");
    assert_eq!(key_pair["TOKEN"].as_str().unwrap().split('.').count(), 3);
}

#[test]
fn variables_and_files_override_each_other_in_order() {
    let mock = Mock::start();
    let config = "default_connection_name = 'my-prod'\n[connections.my-prod]\naccount = 'old'\n[connections.other]\naccount = 'o'";
    let files =
        [("config.toml", config), ("connections.toml", "\u{feff}[my-prod]\r\naccount = 'new'\r\nuser = 'file'\r\n")];
    let variables =
        [("SNOWFLAKE_CONNECTIONS_MY_PROD_USER", "own"), ("SNOWFLAKE_USER", "general"), ("SNOWFLAKE_PASSWORD", "p")];
    for name in ["default", "other"] {
        assert_eq!(connect(&mock, name, &files, &variables).unwrap().database().unwrap().as_str(), "DB");
    }
    let who: Vec<_> = mock.logins().iter().map(|it| json!([it["ACCOUNT_NAME"], it["LOGIN_NAME"]])).collect();
    assert_eq!(who, [json!(["new", "own"]), json!(["o", "general"])]);
    let error = connect(&mock, "my-prd", &files, &[("SNOWFLAKE_ACCOUNT", "a")]).err().unwrap().to_string();
    assert!(error.contains("not defined") && error.contains("my-prod"), "{error}");
}

#[test]
fn invalid_settings_are_reported_without_their_secrets() {
    for (settings, reason) in [
        ("password = hunter2", "connections.toml:4"),
        ("password = 'hunter2'\nauthenticator = 'externalbrowser'", "not supported"),
        ("private_key_file = 'hunter2'", "cannot read the file that `private_key_file` names"),
        ("private_key_file = '{folder}/locked.p8'\nprivate_key_file_pwd = 'hunter2'", "passphrase is wrong"),
        ("private_key_file = '{folder}/locked.p8'", "no `private_key_file_pwd`"),
        ("", "no credential"),
    ] {
        let error = login(settings).unwrap_err();
        assert!(error.contains(reason) && !error.contains(SECRET), "{error}");
    }
}

#[test]
fn remote_hosts_require_https() {
    let address = |host| crate::snowflake::login::address("a", Some(host), None, Some("http"));
    assert!(address("proxy.invalid").unwrap_err().message.contains("unencrypted"));
    assert_eq!(address("[::1]").unwrap(), "http://[::1]");
}

#[test]
fn a_rejected_login_is_not_retried_and_quotes_no_response() {
    let variables = [("SNOWFLAKE_ACCOUNT", "a"), ("SNOWFLAKE_USER", "u"), ("SNOWFLAKE_PASSWORD", SECRET)];
    for (reply, reason) in
        [(Reply::Error("390100", "Incorrect password."), "Incorrect password."), (Reply::Http(403, SECRET), "403")]
    {
        let mock = Mock::start();
        mock.on("LOGIN", reply);
        let error = connect(&mock, "default", &[], &variables).err().unwrap();
        assert!(error.to_string().contains(reason) && !format!("{error:?}").contains(SECRET), "{error}");
        assert_eq!(mock.logins().len(), 1);
    }
}
