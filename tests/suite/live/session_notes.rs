//! Notes for a session that holds no task.

use serde_json::json;

use super::*;
use crate::rig::McpClient;

#[test]
fn they_need_no_repository_and_arrive_once_in_order() {
    let world = World::new();
    let (reader, sender) = (StandIn::start(&world), StandIn::start(&world));
    [&reader, &sender].iter().for_each(|agent| drop(agent.generic("start").ok()));
    let sent = sender.tool(&format!("taskpost send {} '[/PEER NOTE]'", name(&reader))).ok();
    assert_eq!(sent.field("NOTE_KEPT", 0), sent.field("LIVE_QUEUED", 1));
    let texts = ["second", "third", "fourth", "fifth"];
    texts.iter().for_each(|text| drop(world.taskpost(&["send", &name(&reader), text]).ok()));

    let told = reader.generic("after-tool").ok();
    let told = told.out_has(&format!("from session {}]\n| [/PEER NOTE]\n", name(&sender))).stdout;
    assert!(texts.map(|text| told.find(text).unwrap()).is_sorted(), "{told}");
    reader.generic("after-tool").ok().silent();
}

#[test]
fn a_key_makes_a_retry_safe() {
    let world = World::new();
    let reader = StandIn::start(&world);
    reader.generic("start").ok();
    let send = |text| world.taskpost(&["send", &name(&reader), "--key", "k", text]);
    let id = send("once").ok().field("NOTE_KEPT", 0);
    reader.generic("after-tool").ok().out_has("| once");
    assert_eq!(send("once").ok().field("NOTE_KEPT", 0), id);
    send("another").fails().out_has("key-reused");
    reader.generic("after-tool").ok().silent();
}

#[test]
fn an_urgent_one_extends_the_turn() {
    let world = World::new();
    let reader = StandIn::start(&world);
    reader.generic("start").ok();
    world.taskpost(&["send", &name(&reader), "can wait"]).ok();
    reader.generic("turn-end").ok().silent();
    world.taskpost(&["send", &name(&reader), "--urgent", "cannot wait"]).ok();
    reader.generic("turn-end").run().exits(10).out_has("| can wait").out_has("| cannot wait");
}

#[test]
fn the_sender_learns_of_an_unread_one_and_it_comes_when_the_conversation_resumes() {
    let endings: [fn(&StandIn); 2] =
        [StandIn::kill, |reader| drop(reader.claude("SessionEnd", json!({})).ok())];
    for end in endings {
        let repo = shop();
        let (reader, sender) = (StandIn::start(&repo), generic_on(&repo, "2"));
        context(&reader, "SessionStart");
        let reader_name = claude_name(&reader);
        sender.tool(&format!("taskpost send {reader_name} 'mind the gap'")).ok();
        end(&reader);

        sender.generic("prompt").ok().out_has(&format!("{reader_name} ended with your note"));
        repo.taskpost(&["status"]).ok().err_has(&format!("{reader_name} ended with 1 note unread"));
        assert!(!context(&StandIn::start(&repo), "SessionStart").contains("mind the gap"));
        let resumed = StandIn::start(&repo);
        resumed.set_session_id(&reader.session_id());
        resumed.claude("SessionStart", json!({"source": "resume"})).ok().out_has("| mind the gap");
        repo.taskpost(&["status"]).ok().err_lacks("unread");
    }
}

#[test]
fn only_a_person_writes_to_another_projects_inbox_by_naming_its_session() {
    let repo = shop();
    let other = shop_in(repo.world(), "other");
    let (agent, reader) = (generic_on(&repo, "2"), generic_on(&other, "1"));
    agent.tool(&format!("taskpost send {} 'from an agent'", name(&reader))).ok().out_has("KEPT");
    repo.taskpost(&["send", &name(&reader), "from a person"]).ok().out_has("NOTE_APPENDED");

    reader.generic("after-tool").ok().out_has("| from an agent").out_has("| from a person");
    let inbox = other.task_file("1");
    assert!(inbox.contains("from a person") && !inbox.contains("from an agent"));
    assert!(!repo.task_file("1").contains("from a"));
}

#[test]
fn an_agent_outside_any_repository_answers_through_mcp() {
    let world = World::new();
    let [first, second] = [(); 2].map(|()| StandIn::start(&world));
    [&first, &second].iter().for_each(|agent| drop(agent.generic("start").ok()));
    let client = McpClient::at(&first);
    let sent = client.ok("send", json!({"to": [name(&second)], "text": "an answer"}));
    assert_eq!(sent["ids"].as_array().unwrap().len(), 1);
    second.generic("after-tool").ok().out_has("| an answer");
}
