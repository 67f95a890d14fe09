// All time is in generic::Work<T>::run, into which step is inlined.
struct Work<T>(T);

#[inline(always)]
fn step(x: u64) -> u64 {
    std::hint::black_box(x.wrapping_mul(6364136223846793005).wrapping_add(1))
}

impl<T: Into<u64>> Work<T> {
    #[inline(never)]
    fn run(self) -> u64 {
        (0..self.0.into()).fold(1, |x, _| step(x))
    }
}

fn main() {
    std::hint::black_box(Work(std::hint::black_box(30_000_000u32)).run());
}
