// The workloads of run.py on Go.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
)

const permits = 4

var n, width, capacity, total uint64
var inputs [64]chan uint64

func value(i uint64) uint64 { return 3*i + 1 }

func produce(items chan uint64, first uint64) {
	for i := first; i < n; i += width {
		items <- value(i)
	}
}

func stream() (sum uint64) {
	items := make(chan uint64, capacity)
	for i := range width {
		go produce(items, i)
	}
	for range n {
		sum += <-items
	}
	return
}

func streamLarge() (sum uint64) {
	items := make(chan [32]uint64, capacity)
	go func() {
		var item [32]uint64
		for i := range n {
			item[31] = value(i)
			items <- item
		}
	}()
	for range n {
		item := <-items
		sum += item[31]
	}
	return
}

type selector func(*[64]chan uint64) uint64

func selectReady(choose selector) (sum uint64) {
	for i := range n {
		inputs[i&(width-1)] <- value(i)
		sum += choose(&inputs)
	}
	return
}

func answer(choose selector) (sum uint64) {
	replies := make(chan uint64, capacity)
	go func() {
		for range n {
			replies <- value(choose(&inputs))
		}
	}()
	for i := range n {
		inputs[i&(width-1)] <- i
		sum += <-replies
	}
	return
}

func merge(choose selector) (sum uint64) {
	for i := range width {
		go produce(inputs[i], i)
	}
	for range n {
		sum += choose(&inputs)
	}
	return
}

//go:noinline
func add(i uint64) {
	total += value(i)
}

func useMutex(mutex *sync.Mutex, first uint64) {
	for i := first; i < n; i += width {
		mutex.Lock()
		if width > 1 {
			runtime.Gosched()
		}
		add(i)
		mutex.Unlock()
	}
}

func useSemaphore(semaphore chan struct{}, first uint64) {
	for i := first; i < n; i += width {
		semaphore <- struct{}{}
		if width > 1 {
			runtime.Gosched()
		}
		add(i)
		<-semaphore
	}
}

func inTasks(task func(first uint64)) uint64 {
	var tasks sync.WaitGroup
	for i := range width {
		tasks.Add(1)
		go func() { task(i); tasks.Done() }()
	}
	tasks.Wait()
	return total
}

func run(workload string) uint64 {
	for i := range min(width, 64) {
		inputs[i] = make(chan uint64, capacity)
	}
	choose := map[uint64]selector{2: select2, 8: select8, 64: select64}[width]
	switch workload {
	case "stream":
		return stream()
	case "stream_large":
		return streamLarge()
	case "mutex":
		var mutex sync.Mutex
		return inTasks(func(first uint64) { useMutex(&mutex, first) })
	case "semaphore":
		semaphore := make(chan struct{}, permits)
		return inTasks(func(first uint64) { useSemaphore(semaphore, first) })
	case "select_ready":
		return selectReady(choose)
	case "select_timeout":
		return answer(select2WithTimeout)
	case "merge":
		return merge(choose)
	}
	return answer(choose)
}

func argument(index int) uint64 {
	number, err := strconv.ParseUint(os.Args[index], 10, 64)
	if err != nil {
		panic(err)
	}
	return number
}

func main() {
	n, width, capacity = argument(2), argument(4), argument(5)
	runtime.GOMAXPROCS(int(argument(3)))
	start := time.Now()
	sum := run(os.Args[1])
	fmt.Println(float64(time.Since(start))/float64(n), sum)
}

// Resetting one timer costs less than time.After.
var timer = time.NewTimer(time.Hour)

func select2WithTimeout(c *[64]chan uint64) (x uint64) {
	timer.Reset(10 * time.Second)
	select {
	case x = <-c[0]:
	case x = <-c[1]:
	case <-timer.C:
	}
	return
}

// These are spelled out because reflect.Select is slower.

func select2(c *[64]chan uint64) (x uint64) {
	select {
	case x = <-c[0]:
	case x = <-c[1]:
	}
	return
}

func select8(c *[64]chan uint64) (x uint64) {
	select {
	case x = <-c[0]:
	case x = <-c[1]:
	case x = <-c[2]:
	case x = <-c[3]:
	case x = <-c[4]:
	case x = <-c[5]:
	case x = <-c[6]:
	case x = <-c[7]:
	}
	return
}

func select64(c *[64]chan uint64) (x uint64) {
	select {
	case x = <-c[0]:
	case x = <-c[1]:
	case x = <-c[2]:
	case x = <-c[3]:
	case x = <-c[4]:
	case x = <-c[5]:
	case x = <-c[6]:
	case x = <-c[7]:
	case x = <-c[8]:
	case x = <-c[9]:
	case x = <-c[10]:
	case x = <-c[11]:
	case x = <-c[12]:
	case x = <-c[13]:
	case x = <-c[14]:
	case x = <-c[15]:
	case x = <-c[16]:
	case x = <-c[17]:
	case x = <-c[18]:
	case x = <-c[19]:
	case x = <-c[20]:
	case x = <-c[21]:
	case x = <-c[22]:
	case x = <-c[23]:
	case x = <-c[24]:
	case x = <-c[25]:
	case x = <-c[26]:
	case x = <-c[27]:
	case x = <-c[28]:
	case x = <-c[29]:
	case x = <-c[30]:
	case x = <-c[31]:
	case x = <-c[32]:
	case x = <-c[33]:
	case x = <-c[34]:
	case x = <-c[35]:
	case x = <-c[36]:
	case x = <-c[37]:
	case x = <-c[38]:
	case x = <-c[39]:
	case x = <-c[40]:
	case x = <-c[41]:
	case x = <-c[42]:
	case x = <-c[43]:
	case x = <-c[44]:
	case x = <-c[45]:
	case x = <-c[46]:
	case x = <-c[47]:
	case x = <-c[48]:
	case x = <-c[49]:
	case x = <-c[50]:
	case x = <-c[51]:
	case x = <-c[52]:
	case x = <-c[53]:
	case x = <-c[54]:
	case x = <-c[55]:
	case x = <-c[56]:
	case x = <-c[57]:
	case x = <-c[58]:
	case x = <-c[59]:
	case x = <-c[60]:
	case x = <-c[61]:
	case x = <-c[62]:
	case x = <-c[63]:
	}
	return
}
