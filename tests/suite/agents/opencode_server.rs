//! `opencode serve`, which runs conversations of several repositories in one process.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use super::Scene;
use super::cases::mcp_call;
use crate::rig::{Kind, Place, Reply, Repo, Request, World, wait_for, wait_until};

/// A client of the server at this address, for the conversations of one repository.
struct Client<'a> {
    address: &'a str,
    repo: &'a Repo,
}

impl Client<'_> {
    fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let (Self { address, repo }, body) = (self, body.to_string());
        let (folder, length) = (repo.dir().display().to_string(), body.len());
        let mut stream = TcpStream::connect(address).unwrap();
        let request = format!(
            "{method} {path}?directory={folder} HTTP/1.0\r\nHost: {address}\r\n\
             Connection: close\r\nContent-Type: application/json\r\n\
             Content-Length: {length}\r\n\r\n{body}"
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        assert!(head.contains(" 20"), "{response}");
        serde_json::from_str(body).unwrap_or_default()
    }

    /// Makes a conversation, and returns its path.
    fn create(&self, path: &str) -> String {
        format!("/session/{}", self.call("POST", path, json!({}))["id"].as_str().unwrap())
    }

    fn prompt(&self, conversation: &str, text: &str) {
        let body = json!({"parts": [{"type": "text", "text": text}]});
        self.call("POST", &format!("{conversation}/prompt_async"), body);
    }

    fn agents(&self) -> Vec<Value> {
        self.repo.taskpost(&["status", "--json"]).ok().json()["agents"].as_array().unwrap().clone()
    }

    fn wait_idle(&self) {
        wait_until("idle sessions", || self.agents().iter().all(|it| it["activity"] == "idle"));
    }
}

#[test]
fn each_conversation_is_a_session_of_its_own() {
    let world = World::new();
    let shop = world.repo("shop").task("1", "cart").task("2", "checkout").branch_layout();
    let blog = world.repo("blog").task("1", "feed").branch_layout();
    world.taskpost(&["install", "opencode"]).ok();
    let launch = Kind::OpenCode.at(shop.here().env("TASKPOST_TASK", "1"));
    let server = launch.command().args(&["serve", "--hostname", "127.0.0.1"]).spawn();
    let address = &wait_for("the server's address", || {
        Some(server.stdout().split_once("http://")?.1.split_once('\n')?.0.to_owned())
    });
    let model = &launch.model;
    let request_with = |text: &str| -> Request {
        wait_for(text, || model.requests().into_iter().find(|request| request.has(text)))
    };
    let (in_shop, in_blog) = (Client { address, repo: &shop }, Client { address, repo: &blog });

    // The server's own task is nobody's. Each claims one, through the MCP server or its shell.
    let claim = |client: &Client, name: &str, call: Reply, task: &str| {
        let conversation = client.create("/session");
        model.script([call]);
        client.prompt(&conversation, name);
        assert!(!request_with(name).has("you hold task"));
        assert!(request_with(&format!("you hold task {task}")).has(name));
        client.wait_idle();
        conversation
    };
    let by_mcp = |input| mcp_call(Kind::OpenCode, "claim", input);
    let cart = claim(&in_shop, "about-cart", by_mcp(json!({"task": "1"})), "t1, \"cart\"");
    let as_another = json!({"task": "2", "_conversation": cart.rsplit('/').next()});
    let checkout = claim(&in_shop, "about-checkout", by_mcp(as_another), "t2, \"checkout\"");
    let feed = claim(&in_blog, "about-feed", Reply::shell("taskpost claim 1"), "t1, \"feed\"");
    let tasks = |client: &Client| -> Vec<Value> {
        client.agents().iter().map(|agent| agent["task"]["title"].clone()).collect()
    };
    assert_eq!(tasks(&in_shop), ["cart", "checkout"]);
    assert_eq!(tasks(&in_blog), ["feed"]);

    // A pause and a steer stop one conversation, and the others go on.
    shop.taskpost(&["pause", "1"]).ok();
    shop.taskpost(&["steer", "1", "only-for-cart"]).ok();
    for (client, conversation) in [(&in_shop, &checkout), (&in_blog, &feed)] {
        model.script([Reply::shell("touch ran")]);
        client.prompt(conversation, "go on");
        wait_until("the call to run", || client.repo.has("ran"));
        client.wait_idle();
    }
    assert!(!model.saw("only-for-cart"));
    model.script([Reply::subagent("look around")]);
    in_shop.prompt(&cart, "go on");
    assert!(request_with("only-for-cart").has("about-cart"));
    wait_until("a paused call", || world.paused_calls() == 1);
    shop.taskpost(&["resume", "1"]).ok();
    in_shop.wait_idle();
    assert_eq!(in_shop.agents().len(), 2, "a subagent is no session");

    // A wake goes to the task's conversation, and not to the last one that was written to.
    shop.taskpost(&["guide", "2", "only-for-checkout"]).ok();
    assert!(request_with("only-for-checkout").has("about-checkout"));
    in_shop.wait_idle();

    let fork = in_blog.create(&format!("{feed}/fork"));
    in_blog.prompt(&fork, "in-the-fork");
    assert!(request_with("in-the-fork").has("this conversation is a fork"));
    in_blog.wait_idle();
    assert_eq!(tasks(&in_blog), ["feed".into(), Value::Null]);

    in_shop.call("DELETE", &cart, json!({}));
    wait_until("the deleted conversation's session to end", || tasks(&in_shop) == ["checkout"]);
}

#[test]
fn an_interface_that_listens_keeps_another_repositorys_conversation_from_its_task() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let flags = ["--hostname", "127.0.0.1", "--port", &address.port().to_string()];
    let scene = Scene::start_with(Kind::OpenCode, |launch| launch.flags(&flags));
    let Scene { repo, agent } = &scene;
    // OpenCode tells projects apart by their first commit.
    let blog = repo.world().repo("blog").file("post.txt", "").task("1", "feed").branch_layout();
    scene.wait_known();
    repo.taskpost(&["steer", "1", "only-for-cart"]).ok();

    let client = Client { address: &address.to_string(), repo: &blog };
    agent.model.script([mcp_call(Kind::OpenCode, "claim", json!({"task": "1"}))]);
    client.prompt(&client.create("/session"), "about-feed");
    assert!(!agent.request_with("you hold task t1, \"feed\"").has("only-for-cart"));
    agent.submit("about-cart");
    let own = agent.request_with("about-cart");
    assert!(own.has("only-for-cart") && own.has("you hold task t1, \"cart\""), "{}", own.text());
}
