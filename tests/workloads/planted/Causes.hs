-- Small programs with one planted cause or none. The argument chooses one; traces/ghc/make.sh records them.
{-# LANGUAGE BangPatterns, ForeignFunctionInterface #-}
import Control.Concurrent
import Control.Concurrent.STM
import Control.Exception
import Control.Monad
import Control.Parallel
import Control.Parallel.Strategies
import Data.Bits
import Data.IORef
import Data.List (foldl')
import qualified Data.Map.Strict as M
import Debug.Trace
import GHC.Conc (labelThread)
import System.Environment
import System.Mem

foreign import ccall unsafe "usleep" sleepUnsafely :: Int -> IO Int
foreign import ccall safe "usleep" sleepSafely :: Int -> IO Int

-- About n microseconds of work that allocates.
work :: Int -> Int -> Integer
work n k = foldl' (+) 0 [toInteger (i + k) `mod` 11 | i <- [1 .. 40 * n]]
{-# NOINLINE work #-}

busy :: Int -> Int -> IO ()
busy n k = void (evaluate (work n k))

churn :: Int -> Int -> Int
churn 0 !a = a
churn n !a = churn (n - 1) (a * 33 `xor` n)
{-# NOINLINE churn #-}

together :: [(String, IO ())] -> IO ()
together = togetherWith (const forkIO)

togetherWith :: (Int -> IO () -> IO ThreadId) -> [(String, IO ())] -> IO ()
togetherWith fork jobs = mapM start (zip [0 ..] jobs) >>= mapM_ takeMVar
  where
    start (place, (name, job)) = do
      done <- newEmptyMVar
      thread <- fork place (job >> putMVar done ())
      unless (null name) (labelThread thread name)
      return done

pool :: String -> Int -> (Int -> IO ()) -> [(String, IO ())]
pool name size job = [(if null name then "" else name ++ "-" ++ show n, job n) | n <- [0 .. size - 1]]

daemons :: [(String, IO ())] -> IO ()
daemons = mapM_ (\(name, job) -> forkIO job >>= (`labelThread` name))

times :: Int -> (Int -> IO ()) -> IO ()
times n = forM_ [1 .. n]

fib :: Int -> Int -> Integer
fib cutoff n
  | n < 2 = toInteger n
  | n < cutoff = fib cutoff (n - 1) + fib cutoff (n - 2)
  | otherwise = let a = fib cutoff (n - 1); b = fib cutoff (n - 2) in a `par` b `pseq` a + b

table :: Int -> Int -> M.Map Int Int
table size seed = foldl' (\m i -> M.insert (i * 7907 `mod` 1000033) i m) M.empty [seed .. seed + size]
{-# NOINLINE table #-}

run :: String -> IO ()
run "shared-thunk" = do
  box <- newIORef 0
  times 6 $ \round -> do
    writeIORef box (work 40000 round)
    together (("loader", readIORef box >>= void . evaluate)
      : pool "reader" 4 (\n -> threadDelay 1000 >> readIORef box >>= evaluate >> busy 300 n))
run "lazy-update" = do
  box <- newIORef 0
  together (pool "updater" 4 (\n -> times 60 (\i -> atomicModifyIORef' box (\s -> (work 1000 (i + n + fromInteger s), ())))))
run "turns" = do
  turn <- newTVarIO 0
  together (pool "taker" 24 (\n -> times 8 (\_ -> atomically (readTVar turn >>= \t -> check (t `mod` 24 == n) >> writeTVar turn (t + 1)))))
run "herd" = do
  stock <- newTVarIO (0 :: Int)
  daemons (pool "buyer" 40 (\n -> forever (atomically (readTVar stock >>= \s -> check (s > 0) >> writeTVar stock (s - 1)) >> busy 20 n)))
  times 200 (\_ -> atomically (modifyTVar' stock (+ 1)) >> threadDelay 200)
run "tiny-sparks" = print (sum (parMap rseq (work 1) [1 .. 200000]))
run "no-cutoff" = print (fib 0 32)
run "lost-sparks" = times 300 (\i -> evaluate (work 800 (negate i) `par` ()) >> busy 800 i)
run "dud-sparks" = times 3000 (\i -> evaluate (work 80 i) >>= \x -> evaluate (x `par` ()))
run "cache" = do
  cache <- newIORef M.empty
  times 150000 (\i -> modifyIORef' cache (M.insert i $! work 2 i))
  readIORef cache >>= print . M.size
run "history" = do
  let fixed = table 100000 1
  history <- M.size fixed `seq` newIORef []
  times 100000 (\i -> evaluate (work 4 i) >>= \x -> modifyIORef' history (x :))
  readIORef history >>= \h -> print (length h, M.lookup 3 fixed)
run "tables" = times 8 (print . M.size . table 30000)
run "forced" = let kept = table 100000 1 in times 30 (\i -> busy 2000 i >> evaluate (M.lookup i kept) >> performGC)
run "unsafe-call" = togetherWith forkOn [("parser", times 300 (busy 500)), ("driver", times 8 (\_ -> sleepUnsafely 30000 >> threadDelay 2000))]
run "short-spins" = togetherWith forkOn [("render", times 200 (busy 500)), ("hasher", times 60 (\i -> evaluate (churn 5000000 i) >> yield))]
run "one-capability" = togetherWith (const (forkOn 0)) (pool "pinned" 4 (\n -> times 100 (busy 700 . (+ n))))
run "straggler" = together (pool "chunk" 6 (\n -> times (if n == 4 then 500 else 20) (busy 500 . (+ n))))
run "serial-phase" = times 500 (busy 500) >> together (pool "part" 2 (\n -> times 60 (busy 500 . (+ n))))
run "sleep-in-lock" = newMVar () >>= \lock -> together (pool "client" 6 (\n -> times 25 (\i -> withMVar lock (\_ -> threadDelay 1000) >> busy 50 (i + n))))
run "work-in-lock" = newMVar () >>= \lock -> together (pool "" 3 (\n -> times 80 (\i -> withMVar lock (\_ -> busy 900 (i + n)) >> busy 100 i)))
run "two-in-lock" = newMVar () >>= \lock -> together (pool "writer" 2 (\n -> times 100 (\i -> withMVar lock (\_ -> busy 1000 (i + n)))))
run "once-in-lock" = newMVar () >>= \lock -> together (pool "job" 8 (\n -> withMVar lock (\_ -> busy 30000 n)))
run "semaphore" = newQSem 3 >>= \slots -> together (pool "fetch" 12 (\_ -> times 15 (\_ -> bracket_ (waitQSem slots) (signalQSem slots) (threadDelay 3000))))
run "slow-stage" = do
  [raw, cooked] <- replicateM 2 (newTBQueueIO 4)
  let put queue = atomically . writeTBQueue queue; get = atomically . readTBQueue
  together [("read", times 200 (\i -> busy 50 i >> put raw i)), ("compress", times 200 (\_ -> get raw >>= \i -> busy 1200 i >> put cooked i)), ("write", times 200 (\_ -> get cooked >>= busy 50))]
run "abandoned" = do
  kept <- newIORef []
  times 150 (\i -> newEmptyMVar >>= \reply -> modifyIORef kept (reply :) >> daemons [("waiter", takeMVar reply)] >> busy 200 i >> threadDelay 1000)
  readIORef kept >>= print . length
-- The rest are healthy.
run "sequential" = times 400 (busy 500)
run "cutoff" = print (fib 24 35)
run "chunks" = print (sum (map (work 20) [1 .. 20000] `using` parListChunk 200 rseq))
run "brief-lock" = newMVar 0 >>= \total -> together (pool "adder" 6 (\n -> times 80 (\i -> evaluate (work 1000 (i + n)) >>= \x -> modifyMVar_ total (evaluate . (+ x)))))
run "idle-pool" = do
  jobs <- newChan
  daemons (pool "worker" 8 (\_ -> forever (readChan jobs >>= busy 300)))
  times 120 (\i -> writeChan jobs i >> threadDelay 1500)
run "idle-stm-pool" = do
  jobs <- newTQueueIO
  daemons (pool "worker" 4 (\_ -> forever (atomically (readTQueue jobs) >>= busy 500)))
  times 120 (\i -> atomically (writeTQueue jobs i) >> threadDelay 1500)
run "calls" = do
  requests <- newChan
  daemons [("server", forever (readChan requests >>= \(i, reply) -> busy 100 i >> putMVar reply ()))]
  together (pool "caller" 3 (\_ -> times 60 (\i -> newEmptyMVar >>= \reply -> writeChan requests (i, reply) >> takeMVar reply >> threadDelay 2000)))
run "relay" = do
  boxes <- replicateM 6 newEmptyMVar
  daemons [("stage-" ++ show n, forever (takeMVar from >>= \i -> busy 50 i >> putMVar to i)) | (n, from, to) <- zip3 [0 :: Int ..] boxes (tail boxes)]
  daemons [("sink", forever (takeMVar (boxes !! 5)))]
  times 100 (\i -> putMVar (head boxes) i >> threadDelay 1500)
run "even-stages" = newEmptyMVar >>= \box -> together [("produce", times 200 (\i -> busy 1000 i >> putMVar box i)), ("consume", times 200 (\_ -> takeMVar box >>= busy 1000))]
run "phases" = times 10 (\round -> together (pool "part" 2 (\n -> busy 20000 (round + n))))
run "lookups" = let kept = table 60000 1 in M.size kept `seq` times 800 (\i -> busy 500 i >> void (evaluate (M.lookup i kept)))
run "handlers" = times 150 (\i -> daemons [("handler", traceEventIO ("START " ++ show i ++ " req") >> busy 400 i >> threadDelay 3000 >> traceEventIO ("STOP " ++ show i ++ " req"))] >> threadDelay 1000)
run "safe-call" = togetherWith forkOn [("parser", times 400 (busy 500)), ("driver", times 6 (\_ -> void (sleepSafely 30000)))]

main :: IO ()
main = getArgs >>= run . head
