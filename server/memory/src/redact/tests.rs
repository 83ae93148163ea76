use super::*;

const MADE_UP: &str = "Zq7madeUp9xK";

#[test]
fn each_form_redacts_its_sample() {
    for form in forms::FORMS {
        let redacted = blot(form.sample, &forms::find(form.sample));
        assert!(form.sample.contains(MADE_UP) && !redacted.contains("madeUp"), "{redacted}");
        assert_eq!(redact(&redact(form.sample)), redact(form.sample));
    }
}

#[test]
fn only_the_value_goes() {
    // `SHORT` and `LONG` stand for the secret.
    for form in [
        "SECRET_KEY_BASE=LONG",
        "DB_PASSWORD_PROD=SHORT",
        "password:SHORT",
        "login --password \"SHORT\" now",
        "os.environ[\"API_KEY\"] = \"LONG\"",
        "os.getenv('API_TOKEN', 'LONG')",
        "const apiKey: string = \"LONG\";",
        "const API_SECRET: &str = \"SHORT\";",
        "var jwtSecret = []byte(\"LONG\")",
        "password := \"SHORT\"",
        "{\\\"client_secret\\\": \\\"SHORT\\\"}",
        "<password>SHORT</password>",
        "<add key=\"ApiKey\" value=\"LONG\" />",
        "- name: DB_PASSWORD\n  value: SHORT\n",
        "- **Password:** `SHORT`",
        "| API key | LONG |",
        "Server=db;Pwd=SHORT;Timeout=30",
        "https://a.test/x?sig=LONG&v=2",
        "The password is SHORT.",
        "use LONG as the token",
        "Пароль — password: SHORT, ок",
    ] {
        let text = form.replace("SHORT", MADE_UP).replace("LONG", &MADE_UP.repeat(3));
        assert_eq!(redact(&text), form.replace("SHORT", MARK).replace("LONG", MARK));
    }
    assert_eq!(redact("password = '$uperS3cret9'"), "password = '[redacted]'");
    assert_eq!(redact("use postgres://u:p@ss1@host/db now"), "use postgres://u:[redacted]@host/db now");
}

#[test]
fn a_vendors_key_needs_no_name() {
    let hex = "a4459a618b045347e356bc32721ea889".repeat(2);
    for key in [
        format!("whsec_{}", MADE_UP.repeat(3)),
        format!("GOCSPX-{MADE_UP}{MADE_UP}"),
        format!("dop_v1_{hex}"),
    ] {
        assert_eq!(redact(&format!("try {key}.")), "try [redacted].");
        assert!(credential_in(&key).is_some(), "{key}");
    }
}

#[test]
fn code_and_talk_about_secrets_are_left_alone() {
    for text in [
        "token = next_token(stream)",
        "The token: it expires after 30 minutes",
        "set API_KEY=$API_KEY or API_KEY=<yours>",
        "max_tokens=4096, sort(key=len), if token==other",
        "see https://example.com:8080/a@b and task-runner-configuration-for-ci",
        "commit 2ac89889f4cc330eabd50f295dcef02828522c69 reads npm_config_registry_for_the_scope",
        "The token bug was fixed in 2ac89889f4cc330eabd50f295dcef02828522c69.",
        "Call connect(password=password, token=token) or connect(password=pw_plain, token=None).",
        "Use fetch(url, {credentials: \"include\"}) or set withCredentials=true.",
        "password: string; secret = settings.SECRET_KEY; PASSWORD_FILE=/run/secrets/db2",
        "Hash the password with pbkdf2_sha256, never md5. \"password\": \"Enter your password\"",
        "On <paste> we strip formatting. The <private> tag hides text.",
        "The secret is AES256-encrypted, and token: Uint8Array holds it.",
        "Wrap it in `<private>` and `</private>`.",
        "Look for -----BEGIN PRIVATE KEY----- as a header. Accept CRLF too.",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_prompt_is_hidden_from_a_tag_that_is_never_closed() {
    assert_eq!(redact_prompt("a <private>b</private> c <private>d\ne"), "a [redacted] c [redacted]\n");
    assert_eq!(redact_prompt("what does `<private>` do?"), "what does `<private>` do?");
}

#[test]
fn any_text_keeps_its_lines() {
    let pieces = [
        "password",
        "api_key",
        "=",
        ": ",
        "\"",
        "'",
        "\n",
        " ",
        "é",
        "“",
        "\\",
        "(",
        "<private>",
        "://",
        "@",
        MADE_UP,
        "&",
        "::",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let text: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert_eq!(redact_prompt(&text).matches('\n').count(), text.matches('\n').count(), "{text}");
    }
}
