//! Calls to a model: each vendor's format, its failures, and that none is made unasked.

use std::time::Duration;

use serde_json::json;

use crate::support::{Fault, Project, Provider, assert_has, assert_lacks, each};

const DESIGN: &str = "# Money\n\nThe cart must keep every amount in cents. DB_PASSWORD=hunter2hunter2\n";

fn with_design() -> Project {
    let p = Project::with_cart();
    p.commit("Add a design", &[("design.md", DESIGN)]);
    p
}

#[test]
fn each_provider_waits_out_a_rate_limit_and_loses_nothing_to_a_bad_reply() {
    let keys = [
        ("ollama", ""),
        ("openai-compatible", ""),
        ("openai", "authorization: bearer sesame"),
        ("anthropic", "x-api-key: sesame"),
        ("gemini", "x-goog-api-key: sesame"),
    ];
    for (name, key) in keys {
        let provider = Provider::start();
        let p = provider.serving(&with_design(), name);
        let failure = |faults: &[Fault]| {
            provider.fail(faults);
            let run = p.run(&["ingest", "design.md"]);
            assert_eq!(
                (run.code, provider.requests().len()),
                (2, faults.len().max(1)),
                "{name}: {}",
                run.stderr
            );
            assert_lacks(&run.stderr, &["sesame"]);
            run.stderr
        };
        assert_has(&failure(&[Fault::CutOff]), &["cut off", "nothing is lost"]);
        assert_has(&failure(&[Fault::Dropped]), &["broke off"]);
        assert_has(&failure(&[Fault::NotJson]), &["valid JSON"]);
        assert_has(&failure(&[Fault::Status(401)]), &["401", "refused"]);
        assert_has(&failure(&[Fault::RateLimit(0); 3]), &["429"]);
        assert_has(&failure(&[Fault::RateLimit(3600)]), &["retry after 3600 s"]);
        provider.say("I would rather not {say");
        assert_has(&failure(&[]), &["not the JSON asked for"]);

        provider.fail(&[Fault::RateLimit(1)]);
        let item = json!({"quote": "keep every amount in cents", "kind": "specifies", "text": "Amounts are cents", "about": ["cart.py"]});
        provider.say(format!("Here:\n```json\n{}\n```", json!({"items": [item]})));
        assert_eq!(
            each(&p.json(&["ingest", "design.md"])["notes"], "title"),
            ["Amounts are cents"],
            "{name}"
        );
        let requests = provider.requests();
        assert!(requests[1].time - requests[0].time >= Duration::from_secs(1));
        assert_eq!(requests[1].head.contains("sesame"), !key.is_empty(), "{name}");
        assert_has(&requests[1].head, &[key]);
        assert_has(&requests[1].body.to_string(), &["every amount", "cart.py", "\"enum\":[\"specifies\""]);
        assert_lacks(&requests[1].body.to_string(), &["hunter2"]);
        assert_lacks(&p.stored_bytes(), &["sesame"]);
    }
}

#[test]
fn calls_have_a_time_limit_and_a_daily_cap_and_a_dry_run_makes_none() {
    let provider = Provider::start();
    let p = provider.serving(&with_design(), "openai").with("POSTIL_LLM_DAILY_CALLS", "2");
    let shown = p.text(&["ingest", "design.md", "--dry-run"]);
    assert_has(&shown, &["every amount in cents", "[redacted]", "Would send 1 passage"]);
    assert!(provider.requests().is_empty());
    provider.fail(&[Fault::Silence]);
    assert_has(
        &p.with("POSTIL_LLM_TIMEOUT_SECONDS", "1").run(&["ingest", "design.md"]).stderr,
        &["did not answer in time"],
    );
    // A server that takes no schema is asked again without.
    provider.fail(&[Fault::Status(400)]);
    p.text(&["ingest", "design.md"]);
    assert!(provider.requests()[2].body["response_format"].is_null());
    p.write("design.md", "Parcels are weighed in grams.");
    assert_has(&p.run(&["ingest", "design.md"]).stderr, &["today's 2 chat calls"]);
    assert!(provider.requests().is_empty());
}

#[test]
fn fault_08_neither_a_key_nor_a_repository_can_ask_for_a_call() {
    let provider = Provider::start();
    let p = provider.serving(&with_design(), "anthropic").with("ANTHROPIC_BASE_URL", &provider.url);
    let settings = p.read(p.data().join("config.toml"))
        + &format!("embedding_model = 'e'\nembedding_base_url = '{}'\n", provider.url);
    p.write(".postil/config.toml", settings);
    std::fs::remove_file(p.data().join("config.toml")).unwrap();
    let run = p.run(&["ingest", "design.md"]);
    assert_has(&(run.stderr + &run.stdout), &["`llm.provider` is ignored", "Queued 1 passage"]);
    p.text(&["search", "cents"]);
    p.hook(&p.payload("session_end-other"));
    assert_has(&p.text(&["doctor"]), &["none is used"]);
    assert!(provider.requests().is_empty());
}

#[test]
fn fault_08_hooks_do_nothing_in_a_process_that_we_started() {
    let p = Project::with_cart();
    let prompt = p.at("prompt.json").root;
    p.write(&prompt, p.payload("user_prompt_submit").to_string());
    let agent = format!("'{}' hook claude-code < '{}'", env!("CARGO_BIN_EXE_postil"), prompt.display());
    p.with("POSTIL_WRAPUP_TEST_COMMAND", &agent).text(&["wrapup"]);
    assert_eq!(p.json(&["session", "list"])["sessions"], json!([]));
    assert!(p.command("sh").args(["-c", &agent]).status().unwrap().success());
    assert_eq!(each(&p.json(&["session", "list"])["sessions"], "client"), ["claude-code"]);
}

#[test]
fn embeddings_find_other_words_and_are_made_anew_for_another_model_or_dimension() {
    for name in ["openai", "ollama", "gemini"] {
        let provider = Provider::start();
        let plain = provider.serving(&Project::with_cart(), name);
        let commit = plain.commit("Weigh parcels", &[("ship.py", "X = 1\n")]);
        let p = plain.with("POSTIL_LLM_EMBEDDING_MODEL", "e");
        assert_eq!(p.json(&["ingest", "--embed"])["embedded"]["count"], 2, "{name}");
        assert_eq!(p.json(&["ingest", "--embed"])["embedded"]["count"], 0);
        let id = p.note("Keep cents", &["--at", "cart.py"]);
        assert_eq!(plain.json(&["search", "money"])["hits"], json!([]));
        assert_eq!(each(&p.json(&["search", "money"])["hits"], "id"), [id.as_str()]);
        assert_eq!(each(&p.json(&["search", "delivery"])["hits"], "sha"), [commit]);
        assert_eq!(p.json(&["search", "delivery", "--author", "nobody"])["hits"], json!([]));

        provider.widen_vectors();
        assert_eq!(each(&p.json(&["search", "money"])["hits"], "id"), [id.as_str()]);
        assert_eq!(p.json(&["ingest", "--embed"])["embedded"]["count"], 2);
        assert_eq!(
            p.with("POSTIL_LLM_EMBEDDING_MODEL", "other").json(&["ingest", "--embed", "--dry-run"])["embedded"]
                ["count"],
            3
        );
        provider.fail(&[Fault::Status(503)]);
        let run = p.run(&["search", "cents"]);
        assert_has(&(run.stderr + &run.stdout), &["searched by words alone", "Keep cents"]);
    }
}

#[test]
fn a_model_keeps_its_name_and_gets_room_to_think_and_a_wait_in_the_body_counts() {
    let provider = Provider::start();
    let p = provider.serving(&with_design(), "ollama").with("POSTIL_LLM_MODEL", "mistral-medium");
    provider.fail(&[Fault::RetryDelay(3600)]);
    assert_has(&p.run(&["ingest", "design.md"]).stderr, &["retry after 3600 s"]);
    assert_eq!(provider.requests().len(), 1);
    provider.fail(&[Fault::Thinking]);
    p.text(&["ingest", "design.md"]);
    let sent: Vec<_> = provider.requests().into_iter().map(|request| request.body).collect();
    assert_eq!([&sent[0]["model"], &sent[0]["reasoning_effort"]], ["mistral-medium", "none"]);
    assert_eq!([&sent[0]["max_tokens"], &sent[1]["max_tokens"]], [4096, 16_384]);
}
