import Control.Exception
import Control.Monad
import Data.IORef
import Data.List (foldl')

data Order = Order !Int Integer

price :: Int -> Integer
price k = foldl' (+) 0 [toInteger (i + k) `mod` 11 | i <- [1 .. 60]]

remember :: IORef [Order] -> Int -> IO ()
remember orders i = evaluate (price i) >>= \p -> modifyIORef' orders (Order i p :)

main :: IO ()
main = do
  orders <- newIORef []
  forM_ [1 .. 40000] (remember orders)
  readIORef orders >>= print . length
