import java.util.concurrent.locks.ReentrantLock;

/** While main sleeps for a second with two locks, one thread waits for each, and one joins. */
public class Waits {
    static final Object monitor = new Object();
    static final ReentrantLock lock = new ReentrantLock();

    static void enter() {
        synchronized (monitor) {
            monitor.notify();
        }
    }

    static void take() {
        lock.lock();
    }

    static void await(Thread thread) {
        try {
            thread.join();
        } catch (InterruptedException exception) {
            throw new IllegalStateException(exception);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread taker = new Thread(Waits::take);

        lock.lock();
        synchronized (monitor) {
            taker.start();
            new Thread(Waits::enter).start();
            new Thread(() -> await(taker)).start();
            Thread.sleep(1000);
        }
        lock.unlock();
    }
}
