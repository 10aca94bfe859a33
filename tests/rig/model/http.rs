//! As much HTTP/1.1 as a model needs: one request per connection, and a chunked reply.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

pub struct Incoming {
    /// A path, or a host or URL if the client takes this server for a proxy.
    pub target: String,
    /// By lowercase name.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Incoming {
    pub fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if reader.read_until(b'\n', &mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut slots = [httparse::EMPTY_HEADER; 100];
        let mut parsed = httparse::Request::new(&mut slots);
        parsed.parse(&head).map_err(io::Error::other)?;
        let headers: BTreeMap<_, String> = (parsed.headers.iter())
            .map(|h| (h.name.to_lowercase(), String::from_utf8_lossy(h.value).into()))
            .collect();
        let length = headers.get("content-length").and_then(|length| length.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        Ok(Self { target: parsed.path.unwrap_or_default().into(), headers, body })
    }
}

/// Dropped before [`Outgoing::finish`], it leaves the client with a broken stream.
pub struct Outgoing {
    stream: TcpStream,
    begun: bool,
}

impl Outgoing {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { stream, begun: false })
    }

    pub fn whole(mut self, status: u16, json: &str) -> io::Result<()> {
        self.head(status, "application/json", &format!("content-length: {}", json.len()))?;
        self.stream.write_all(json.as_bytes())
    }

    pub fn chunk(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !self.begun {
            self.head(200, "text/event-stream", "transfer-encoding: chunked")?;
        }
        // An empty chunk would end the body.
        if bytes.is_empty() {
            return Ok(());
        }
        let size = format!("{:x}\r\n", bytes.len());
        self.stream.write_all(&[size.as_bytes(), bytes, b"\r\n"].concat())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.chunk(b"")?;
        self.stream.write_all(b"0\r\n\r\n")
    }

    fn head(&mut self, status: u16, content_type: &str, framing: &str) -> io::Result<()> {
        self.begun = true;
        let head = format!(
            "HTTP/1.1 {status} Scripted\r\ncontent-type: {content_type}\r\n{framing}\r\n\
             connection: close\r\n\r\n"
        );
        self.stream.write_all(head.as_bytes())
    }
}
