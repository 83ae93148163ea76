use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Editor, Project, assert_has};

#[test]
fn the_cohosted_server_admits_only_its_token_host_and_origin_and_ends_with_the_editor() {
    let p = Project::with_cart();
    let mut editor = Editor::with(&p, "lsp --mcp", json!({"capabilities": {}}), "cart.py");
    let mcp =
        editor
            .peer
            .request("workspace/executeCommand", json!({"command": "postil.status", "arguments": [p.root]}))
            ["mcp"]
            .clone();
    let (address, token_file) = (
        mcp["url"].as_str().unwrap().split('/').nth(2).unwrap(),
        p.path(mcp["token_file"].as_str().unwrap()),
    );
    assert!(
        address.starts_with("127.0.0.1:")
            && token_file.metadata().unwrap().permissions().mode() & 0o777 == 0o600
    );
    let post = |headers: &str| {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}}).to_string();
        let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
        let fixed = "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\nConnection: close";
        stream
            .write_all(
                format!(
                    "POST /mcp HTTP/1.1\r\n{headers}\r\n{fixed}\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                )
                .as_bytes(),
            )
            .unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    };
    let (host, bearer) =
        (format!("Host: {address}"), format!("Authorization: Bearer {}", p.read(&token_file)));
    assert_has(&post(&format!("{host}\r\n{bearer}")), &["200 OK", "\"postil\""]);
    for (headers, status) in [
        (host.clone(), "401"),
        (format!("{host}\r\nAuthorization: Bearer {}", "0".repeat(64)), "401"),
        (format!("{host}\r\n{bearer}\r\nOrigin: http://example.com"), "403"),
        (format!("Host: example.com\r\n{bearer}"), "403"),
    ] {
        assert!(post(&headers).starts_with(&format!("HTTP/1.1 {status}")), "{headers}");
    }
    let listed = || std::fs::read_dir(p.data().join("mcp")).unwrap().count();
    assert_eq!(listed(), 2);
    editor.peer.request("shutdown", Value::Null);
    editor.peer.notify("exit", Value::Null);
    editor.peer.assert_exits();
    assert_eq!(listed(), 1, "only the token is left");
}
