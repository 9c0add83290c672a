//! The jobs of job.h that go through a stream, on Tokio, with buffers of 256 KiB.
use std::os::unix::io::FromRawFd;
use tokio::fs::OpenOptions;
use tokio::io::{self, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::net::TcpStream;

const BUFFER_SIZE: usize = 256 << 10;

fn adopt(descriptor: i32) -> io::Result<TcpStream> {
    let socket = unsafe { std::net::TcpStream::from_raw_fd(descriptor) };
    socket.set_nonblocking(true)?;
    TcpStream::from_std(socket)
}

/// Returns the number of bytes.
async fn run(args: &[String], bytes: &mut [u8], count: usize) -> io::Result<usize> {
    let mut file = OpenOptions::new().read(true).write(true).open(&args[5]).await?;
    match args[1].as_str() {
        "scan" => {
            let mut reader = BufReader::with_capacity(BUFFER_SIZE, file);
            for _ in 0..count {
                reader.read_exact(bytes).await?;
            }
        }
        "append" => {
            let mut writer = BufWriter::with_capacity(BUFFER_SIZE, file);
            for _ in 0..count {
                writer.write_all(bytes).await?;
            }
            writer.flush().await?;
        }
        "print" => {
            for _ in 0..count {
                file.write_all(bytes).await?;
                file.flush().await?;
            }
        }
        "lines" => {
            let mut reader = BufReader::with_capacity(BUFFER_SIZE, file);
            let (mut line, mut total) = (Vec::new(), 0);
            while reader.read_until(b'\n', &mut line).await? > 0 {
                total += line.len();
                line.clear();
            }
            return Ok(total);
        }
        "copy" => return Ok(tokio::fs::copy(&args[5], &args[6]).await? as usize),
        "relay" => {
            let mut source = BufReader::with_capacity(BUFFER_SIZE, adopt(100)?);
            return Ok(io::copy_buf(&mut source, &mut adopt(101)?).await? as usize);
        }
        _ => return Err(io::ErrorKind::Unsupported.into()),
    }
    Ok(bytes.len() * count)
}

fn main() -> io::Result<()> {
    let args: Vec<String> = std::env::args().collect();
    let mut bytes = vec![b'x'; args[2].parse().unwrap()];
    let count: usize = args[3].parse().unwrap();
    let started = std::time::Instant::now();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let total = runtime.block_on(run(&args, &mut bytes, count))?;
    assert_eq!(total, bytes.len() * count);
    println!("{}", started.elapsed().as_nanos());
    Ok(())
}
