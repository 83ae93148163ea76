//! A model provider on loopback, which speaks each vendor's documented wire format.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use super::Project;

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    /// With `Retry-After` in seconds.
    RateLimit(u32),
    /// With the seconds in the body, as Gemini gives them.
    RetryDelay(u32),
    /// The model ran out of tokens before it began to answer.
    Thinking,
    Status(u16),
    /// The model ran out of tokens.
    CutOff,
    /// The connection ends within the body.
    Dropped,
    NotJson,
    Silence,
}

#[derive(Clone)]
pub(crate) struct Request {
    /// The request line and headers, in lower case.
    pub head: String,
    pub body: Value,
    pub time: Instant,
}

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    faults: VecDeque<Fault>,
    replies: VecDeque<String>,
    extra_dimensions: usize,
    /// Kept open and unanswered.
    ignored: Vec<TcpStream>,
}

pub(crate) struct Provider {
    pub url: String,
    state: Arc<Mutex<State>>,
}

/// Each group of words is one direction, and any other text is the last.
fn vector(text: &str, extra_dimensions: usize) -> Vec<f32> {
    let topics = [["cents", "money"], ["parcels", "delivery"]];
    let found = topics.iter().position(|words| words.iter().any(|word| text.to_lowercase().contains(word)));
    (0..3 + extra_dimensions).map(|at| f32::from(at == found.unwrap_or(2))).collect()
}

impl State {
    fn answer(&mut self, request: &Request, is_cut: bool) -> Option<Value> {
        let (path, body) = (request.head.split(' ').nth(1)?, &request.body);
        let inputs =
            body["input"].as_array().or(body["requests"].as_array()).cloned().unwrap_or(vec![body.clone()]);
        let vectors: Vec<Vec<f32>> =
            inputs.iter().map(|input| vector(&input.to_string(), self.extra_dimensions)).collect();
        let mut text = || {
            if is_cut {
                "{\"items\": []}".into()
            } else {
                self.replies.pop_front().unwrap_or("{\"items\": []}".into())
            }
        };
        let end = |usual: &'static str, cut: &'static str| if is_cut { cut } else { usual };
        Some(match path {
            "/v1/chat/completions" => {
                json!({"id": "c", "object": "chat.completion", "model": "m", "choices": [{"index": 0, "message": {"role": "assistant", "content": text()}, "finish_reason": end("stop", "length")}]})
            }
            "/v1/messages" => {
                json!({"id": "msg", "type": "message", "role": "assistant", "model": "m", "content": [{"type": "text", "text": text()}], "stop_reason": end("end_turn", "max_tokens"), "usage": {"input_tokens": 1, "output_tokens": 1}})
            }
            "/v1beta/models/m:generatecontent" => {
                json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text()}]}, "finishReason": end("STOP", "MAX_TOKENS")}]})
            }
            "/v1/embeddings" => {
                json!({"object": "list", "model": "e", "usage": {"prompt_tokens": 1, "total_tokens": 1}, "data": vectors.iter().enumerate().map(|(index, vector)| json!({"object": "embedding", "index": index, "embedding": vector})).collect::<Value>()})
            }
            "/v1beta/models/e:batchembedcontents" => {
                json!({"embeddings": vectors.iter().map(|vector| json!({"values": vector})).collect::<Value>()})
            }
            "/v1beta/models/e:embedcontent" => json!({"embedding": {"values": vectors[0]}}),
            _ => return None,
        })
    }

    fn serve(&mut self, mut stream: TcpStream) -> Option<()> {
        let (mut reader, mut head) = (BufReader::new(stream.try_clone().ok()?), String::new());
        while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).ok()? > 0 {}
        let head = head.to_lowercase();
        let mut body = vec![0; head.split_once("content-length: ")?.1.lines().next()?.parse().ok()?];
        reader.read_exact(&mut body).ok()?;
        let request = Request { head, body: serde_json::from_slice(&body).ok()?, time: Instant::now() };
        self.requests.push(request.clone());
        let refusal = json!({"error": {"message": format!("refused {}", if request.head.contains("sesame") { "sesame" } else { "" })}}).to_string();
        let fault = self.faults.pop_front();
        let (status, headers, body) = match fault {
            Some(Fault::RateLimit(seconds)) => (429, format!("Retry-After: {seconds}\r\n"), refusal),
            Some(Fault::RetryDelay(seconds)) => (
                429,
                String::new(),
                json!({"error": {"message": "busy", "details": [{}, {"retryDelay": format!("{seconds}s")}]}})
                    .to_string(),
            ),
            Some(Fault::Thinking) => {
                let choice =
                    json!({"message": {"role": "assistant", "content": ""}, "finish_reason": "length"});
                (200, String::new(), json!({"model": "m", "choices": [choice]}).to_string())
            }
            Some(Fault::Status(status)) => (status, String::new(), refusal),
            Some(Fault::NotJson | Fault::Dropped) => (200, String::new(), "{\"choices\": [{".into()),
            Some(Fault::Silence) => {
                self.ignored.push(stream);
                return None;
            }
            _ => self
                .answer(&request, fault.is_some())
                .map_or((404, String::new(), refusal), |reply| (200, String::new(), reply.to_string())),
        };
        let length = body.len() + if matches!(fault, Some(Fault::Dropped)) { 99 } else { 0 };
        write!(stream, "HTTP/1.1 {status} X\r\n{headers}Content-Type: application/json\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}").ok()
    }
}

impl Provider {
    pub(crate) fn start() -> Self {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<State>>::default());
        let provider =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::clone(&state) };
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| _ = state.lock().unwrap().serve(stream))
        });
        provider
    }

    /// The project with this as its provider, and every vendor's key set to `sesame`.
    pub(crate) fn serving(&self, project: &Project, name: &str) -> Project {
        project.write(
            project.data().join("config.toml"),
            format!("[llm]\nprovider = '{name}'\nbase_url = '{}'\nmodel = 'm'\n", self.url),
        );
        ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"]
            .iter()
            .fold(project.clone(), |project, key| project.with(key, "sesame"))
    }

    pub(crate) fn say(&self, reply: impl ToString) {
        self.state.lock().unwrap().replies.push_back(reply.to_string());
    }

    pub(crate) fn fail(&self, faults: &[Fault]) {
        self.state.lock().unwrap().faults.extend(faults);
    }

    pub(crate) fn widen_vectors(&self) {
        self.state.lock().unwrap().extra_dimensions += 1;
    }

    /// Those since the last call.
    pub(crate) fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }
}
