//! Stands before the servers as a load balancer would, and can hold a sync still at any message.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct Traffic {
    /// The servers that are up.
    pub addresses: Vec<Option<String>>,
    /// Once this many more pieces have passed, in either direction, no more do.
    pub allowance: Option<usize>,
    pub is_held: bool,
}

pub struct Front {
    pub url: String,
    pub traffic: Arc<Mutex<Traffic>>,
}

impl Front {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let front = Self { url: format!("http://{}", listener.local_addr().unwrap()), traffic: Arc::default() };
        let traffic = front.traffic.clone();
        std::thread::spawn(move || {
            for (turn, client) in listener.incoming().flatten().enumerate() {
                let up: Vec<String> = traffic.lock().unwrap().addresses.iter().flatten().cloned().collect();
                let Some(Ok(server)) = up.get(turn % up.len().max(1)).map(TcpStream::connect) else { continue };
                for (from, to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                    let traffic = traffic.clone();
                    std::thread::spawn(move || pass(from, to, &traffic));
                }
            }
        });
        front
    }
}

fn pass(mut from: TcpStream, mut to: TcpStream, traffic: &Mutex<Traffic>) {
    let (mut piece, _) = (vec![0; 1 << 16], to.set_nodelay(true));
    while let Ok(length @ 1..) = from.read(&mut piece) {
        let mut traffic = traffic.lock().unwrap();
        if traffic.allowance == Some(0) {
            traffic.is_held = true;
            continue;
        }
        traffic.allowance = traffic.allowance.map(|left| left - 1);
        drop(traffic);
        if to.write_all(&piece[..length]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}
