//! What a name says about the value beside it.

/// From the weakest evidence to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Name {
    /// As often harmless as not, such as `key` and `session`.
    Vague,
    /// Of something that a service hands out, and that is therefore random.
    Issued,
    /// Of something that a person may have made up.
    Chosen,
}

const CHOSEN: &str = "keypass masterauth passcode pw pwd requirepass secret secrets storepass";
/// These also end names that are written as one word, such as `PGPASSWORD`.
const CHOSEN_ENDINGS: &[&str] = &["passphrase", "passwd", "password", "passwort", "secret"];
const ISSUED: &str = "bearer credential credentials creds psk";
const ISSUED_ENDINGS: &[&str] = &["accesskey", "apikey", "authkey", "privatekey", "secretkey", "token"];
const VAGUE: &str =
    "auth authorization cookie hmac key keys pat pepper salt seed session sid sig signature tokens";
const VAGUE_ENDINGS: &[&str] = &["sessid", "sessionid"];
/// After one of these, a key is no key of a map.
const KINDS_OF_KEY: &str = "access account admin api app application auth client consumer crypto deploy encryption hmac jwt \
    licence license master priv private server service session shared sign signing subscription webhook write";
const PUBLIC: &str = "cache foreign host idempotency partition primary pub public publishable site sort";
/// After the secret's word, these make it the name of something else: `token_url`, `PASSWORD_FILE`.
const ABOUT_IT: &str = "age algorithm arn at attribute backend changed class column command count digest dir endpoint env error expires \
    expiry field file filename fingerprint format hash hasher hashers header help hint id ids index kind label len length lifetime limit max \
    message method min mode name names param path pattern placeholder policy prefix prompt provider ref regex required reset \
    rules size stdin template text time timeout title ttl type uri url validator validators var version view";

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The small-letter words and the numbers in `dbPassword2`, `DB_PASSWORD` or `db.password`.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    let mut chars = name.chars().peekable();
    while let Some(c) = chars.next() {
        let ends_capitals = last.is_uppercase() && chars.peek().is_some_and(|next| next.is_lowercase());
        let is_new = !last.is_alphanumeric()
            || last.is_numeric() != c.is_numeric()
            || (c.is_uppercase() && (last.is_lowercase() || ends_capitals));
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if !is_new => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        last = c;
    }
    words
}

/// `before` is the word in front of it, since people write `API key` as well as `api_key`.
pub(super) fn name_of(name: &str, before: &str) -> Option<Name> {
    let own = words(name);
    let is_variable = own.len() > 1 && !name.contains(char::is_lowercase);
    let (mut found, mut previous) = (None, before.to_lowercase());
    for (at, word) in own.iter().cloned().enumerate() {
        let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
        let name = match word.as_str() {
            "pass" if at > 0 || own.len() == 1 => Some(Name::Chosen),
            _ if is_among(&word, CHOSEN) || ends(CHOSEN_ENDINGS) => Some(Name::Chosen),
            _ if is_among(&word, ISSUED) || ends(ISSUED_ENDINGS) => Some(Name::Issued),
            "key" if is_among(&previous, PUBLIC) => None,
            "key" if is_variable || is_among(&previous, KINDS_OF_KEY) => Some(Name::Issued),
            _ if is_among(&word, VAGUE) || ends(VAGUE_ENDINGS) => Some(Name::Vague),
            _ => None,
        };
        // Whoever has a session's id has the session.
        let is_about_it =
            is_among(&word, ABOUT_IT) && !(word == "id" && is_among(&previous, "secret session"));
        found = if is_about_it { None } else { found.max(name) };
        previous = word;
    }
    found
}
