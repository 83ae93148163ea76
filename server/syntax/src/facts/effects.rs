//! Kinds of side effect, by the well-known libraries and calls that a file uses.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Word, last_word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SideEffect {
    Network,
    File,
    Process,
    Database,
    Cache,
}

impl SideEffect {
    pub const ALL: [Self; 5] = [Self::Network, Self::File, Self::Process, Self::Database, Self::Cache];

    pub fn as_str(self) -> &'static str {
        ["network", "file", "process", "database", "cache"][self as usize]
    }

    /// A library counts by its name or a leading part of it.
    fn libraries(self) -> &'static str {
        match self {
            Self::Network => {
                "httpx aiohttp urllib3 urllib.request http.client smtplib grpc websockets axios node-fetch undici got ws \
                reqwest hyper ureq tonic okhttp3 retrofit2 net/smtp google.golang.org/grpc faraday httparty GuzzleHttp Alamofire \
                package:http package:dio curl/curl.h"
            }
            Self::File => "shutil tempfile fs fs-extra fileutils",
            Self::Process => "subprocess multiprocessing child_process execa os/exec open3",
            Self::Database => {
                "sqlite3 psycopg psycopg2 asyncpg pymysql sqlalchemy django.db pymongo pg mysql mysql2 knex mongoose mongodb \
                sequelize typeorm @prisma/client better-sqlite3 drizzle-orm rusqlite sqlx diesel tokio_postgres database/sql gorm.io \
                github.com/jackc/pgx java.sql.Connection javax.persistence jakarta.persistence Microsoft.EntityFrameworkCore \
                System.Data Dapper active_record CoreData package:sqflite sqlite3.h"
            }
            Self::Cache => {
                "redis ioredis memcache pymemcache memcached cachetools django.core.cache lru-cache node-cache moka lru \
                github.com/redis github.com/go-redis com.github.benmanes.caffeine com.google.common.cache StackExchange.Redis"
            }
        }
    }

    /// `name(` is a call with no receiver, `a.name` a qualified name, and `name` any use.
    fn uses(self) -> &'static str {
        match self {
            Self::Network => {
                "fetch( socket( getaddrinfo( urlopen XMLHttpRequest requests.get requests.post requests.put requests.delete \
                requests.request requests.Session socket.socket socket.create_connection http.Get http.Post http.NewRequest \
                http.NewRequestWithContext http.ListenAndServe http.request https.request https.get http.createServer net.Dial \
                net.Listen net.connect TcpStream TcpListener UdpSocket HttpClient HttpURLConnection ServerSocket URLSession \
                Net.HTTP curl_exec curl_easy_perform WSASocketW"
            }
            Self::File => {
                "open( fopen( unlink( mkdir( opendir( read_text write_text read_bytes write_bytes os.remove os.makedirs os.Open \
                os.OpenFile os.Create os.ReadFile os.WriteFile os.Remove os.RemoveAll os.MkdirAll ioutil.ReadFile File.open \
                File.create File.read File.write fs.read fs.write fs.read_to_string fs.read_dir fs.create_dir_all fs.remove_file \
                OpenOptions FileInputStream FileOutputStream FileReader FileWriter Files.write Files.readString Files.readAllBytes \
                FileStream File.Open File.ReadAllText File.WriteAllText File.AppendText FileManager file_get_contents \
                file_put_contents readAsString writeAsString CreateFileW"
            }
            Self::Process => {
                "fork( execve( execvp( popen( system( posix_spawn shell_exec proc_open os.system os.execv process.Command \
                ProcessBuilder Process.Start Process.run Process.spawn CreateProcessW"
            }
            Self::Database => "PDO mysqli_query DriverManager.getConnection cursor.execute",
            Self::Cache => {
                "lru_cache functools.cache caches.open MemoryCache IMemoryCache NSCache Rails.cache apcu_store localStorage"
            }
        }
    }
}

/// For a name: what it must follow, or `(` if it must be a bare call.
type Uses = FxHashMap<&'static [u8], Vec<(&'static str, SideEffect)>>;

static USES: LazyLock<Uses> = LazyLock::new(|| {
    let mut uses = Uses::default();
    for (effect, written) in SideEffect::ALL
        .into_iter()
        .flat_map(|effect| effect.uses().split(' ').map(move |written| (effect, written)))
    {
        let (context, name) = written
            .split_once('.')
            .or(written.strip_suffix('(').map(|name| ("(", name)))
            .unwrap_or(("", written));
        uses.entry(name.as_bytes()).or_default().push((context, effect));
    }
    uses
});

pub(super) fn of(words: &[Word], imports: &[String]) -> Vec<SideEffect> {
    let is_imported = |library: &str| {
        let mut rests =
            imports.iter().filter_map(|import| import.trim_start_matches("node:").strip_prefix(library));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
    };
    let mut found: Vec<SideEffect> =
        SideEffect::ALL.into_iter().filter(|effect| effect.libraries().split(' ').any(is_imported)).collect();
    for word in words {
        let fits = |&&(context, _): &&(&str, SideEffect)| match context {
            "" => true,
            "(" => word.after.starts_with(b"(") && word.qualifier().is_none() && !is_defined_here(word),
            _ => word.qualifier().is_some_and(|before| last_word(before) == context.as_bytes()),
        };
        found.extend(USES.get(word.text).into_iter().flatten().filter(fits).map(|&(_, effect)| effect));
    }
    found.sort();
    found.dedup();
    found
}

/// After `def`, `void` and the like.
fn is_defined_here(word: &Word) -> bool {
    !matches!(last_word(word.lead()), b"" | b"await" | b"return" | b"with" | b"in" | b"if" | b"else")
}
