//! The workloads of run.py on Tokio.
use std::future::{poll_fn, Future};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Poll;
use std::time::{Duration, Instant};
use tokio::runtime::Builder;
use tokio::sync::mpsc::{channel, Receiver, Sender};
use tokio::sync::{Mutex, Semaphore};
use tokio::task::{spawn, yield_now};

#[derive(Clone, Copy)]
struct Size {
    n: u64,
    width: usize,
    capacity: usize,
}

fn value(i: u64) -> u64 {
    3 * i + 1
}

async fn produce(items: Sender<u64>, first: usize, size: Size) {
    for i in (first as u64..size.n).step_by(size.width) {
        items.send(value(i)).await.unwrap();
    }
}

async fn stream(size: Size) -> u64 {
    let (sender, mut items) = channel(size.capacity);
    for i in 0..size.width {
        spawn(produce(sender.clone(), i, size));
    }
    let mut sum = 0;
    for _ in 0..size.n {
        sum += items.recv().await.unwrap();
    }
    sum
}

async fn stream_large(size: Size) -> u64 {
    let (sender, mut items) = channel(size.capacity);
    spawn(async move {
        let mut item = [0; 32];
        for i in 0..size.n {
            item[31] = value(i);
            sender.send(item).await.unwrap();
        }
    });
    let mut sum = 0;
    for _ in 0..size.n {
        sum += items.recv().await.unwrap()[31];
    }
    sum
}

struct Inputs {
    receivers: Vec<Receiver<u64>>,
    random: u32,
}

fn inputs(size: Size) -> (Vec<Sender<u64>>, Inputs) {
    let (senders, receivers) = (0..size.width).map(|_| channel(size.capacity)).unzip();
    (senders, Inputs { receivers, random: 1 })
}

impl Inputs {
    /// What `select!` does, for any power of two: polls each in turn from a random start.
    fn select(&mut self) -> impl Future<Output = u64> + '_ {
        poll_fn(|cx| {
            self.random = self.random.wrapping_mul(1664525).wrapping_add(1013904223);
            let (start, count) = ((self.random >> 16) as usize, self.receivers.len());
            for i in start..start + count {
                if let Poll::Ready(Some(item)) = self.receivers[i & (count - 1)].poll_recv(cx) {
                    return Poll::Ready(item);
                }
            }
            Poll::Pending
        })
    }
}

async fn select_ready(size: Size) -> u64 {
    let (senders, mut inputs) = inputs(size);
    let mut sum = 0;
    for i in 0..size.n {
        senders[i as usize & (size.width - 1)].send(value(i)).await.unwrap();
        sum += inputs.select().await;
    }
    sum
}

async fn answer(size: Size, has_timeout: bool) -> u64 {
    let (senders, mut inputs) = inputs(size);
    let (replier, mut replies) = channel(size.capacity);
    spawn(async move {
        for _ in 0..size.n {
            let item = if has_timeout {
                tokio::time::timeout(Duration::from_secs(10), inputs.select()).await.unwrap()
            } else {
                inputs.select().await
            };
            replier.send(value(item)).await.unwrap();
        }
    });
    let mut sum = 0;
    for i in 0..size.n {
        senders[i as usize & (size.width - 1)].send(i).await.unwrap();
        sum += replies.recv().await.unwrap();
    }
    sum
}

async fn merge(size: Size) -> u64 {
    let (senders, mut inputs) = inputs(size);
    for (i, sender) in senders.iter().enumerate() {
        spawn(produce(sender.clone(), i, size));
    }
    let mut sum = 0;
    for _ in 0..size.n {
        sum += inputs.select().await;
    }
    sum
}

static TOTAL: AtomicU64 = AtomicU64::new(0);
static MUTEX: Mutex<()> = Mutex::const_new(());
static SEMAPHORE: Semaphore = Semaphore::const_new(4);

/// Locks are timed on one thread, so this needs no atomic addition.
#[inline(never)]
fn add(i: u64) {
    TOTAL.store(TOTAL.load(Relaxed) + value(i), Relaxed);
}

async fn use_lock<F>(size: Size, lock: impl Fn() -> F + Copy + Send + 'static) -> u64
where
    F: Future<Output: Send> + Send + 'static,
{
    let task = move |first| async move {
        for i in (first as u64..size.n).step_by(size.width) {
            let _guard = lock().await;
            if size.width > 1 {
                yield_now().await;
            }
            add(i);
        }
    };
    for task in (0..size.width).map(|first| spawn(task(first))).collect::<Vec<_>>() {
        task.await.unwrap();
    }
    TOTAL.load(Relaxed)
}

async fn run(workload: String, size: Size) {
    let start = Instant::now();
    let sum = match workload.as_str() {
        "stream" => stream(size).await,
        "stream_large" => stream_large(size).await,
        "mutex" => use_lock(size, || MUTEX.lock()).await,
        "semaphore" => use_lock(size, || SEMAPHORE.acquire()).await,
        "select_ready" => select_ready(size).await,
        "merge" => merge(size).await,
        name => answer(size, name == "select_timeout").await,
    };
    println!("{} {sum}", start.elapsed().as_nanos() as f64 / size.n as f64);
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let number = |index: usize| args[index].parse::<usize>().unwrap();
    let size = Size { n: number(2) as u64, width: number(4), capacity: number(5).max(1) };
    let mut builder = match number(3) {
        1 => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    let runtime = builder.worker_threads(number(3)).enable_time().build().unwrap();
    runtime.block_on(runtime.spawn(run(args[1].clone(), size))).unwrap();
}
