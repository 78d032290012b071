//! Joins standard input and output to a test's port, so that the test is the server, byte for byte.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::{path::Path, thread, time::Duration};

/// After these words, no input is read while there is a file `gate` in the working directory.
const STOP: &[u8] = b"stop at the gate";

pub(super) fn run(address: &str) -> io::Result<()> {
    let socket = TcpStream::connect(address)?;
    socket.set_nodelay(true)?;
    let sending = socket.try_clone()?;
    thread::spawn(move || {
        copy(io::stdin(), &sending, |chunk| {
            let is_stop = chunk.len() < 1000 && chunk.windows(STOP.len()).any(|it| it == STOP);
            while is_stop && Path::new("gate").exists() {
                thread::sleep(Duration::from_millis(10));
            }
        })?;
        sending.shutdown(Shutdown::Write)
    });
    copy(&socket, io::stdout(), |_| {})
}

fn copy(mut from: impl Read, mut to: impl Write, after: impl Fn(&[u8])) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let length = from.read(&mut buffer)?;
        let Some(chunk @ [_, ..]) = buffer.get(..length) else { return Ok(()) };
        to.write_all(chunk)?;
        to.flush()?;
        after(chunk);
    }
}
