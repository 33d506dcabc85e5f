import '@mantine/core/styles.css'
import 'react-diff-view/style/index.css'
import './style.css'
import { MantineProvider } from '@mantine/core'
import { QueryClient, QueryClientProvider } from '@tanstack/react-query'
import { createRoot } from 'react-dom/client'
import { takeToken } from './api.js'
import { App } from './app.js'
import { theme, variables } from './theme.js'

const nonce = document.querySelector('script')?.nonce ?? ''
// The server is on this machine, so the browser's idea of being offline says nothing.
const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
})

takeToken()
createRoot(document.getElementById('app') as HTMLElement).render(
  <MantineProvider theme={theme} cssVariablesResolver={variables} defaultColorScheme="auto" getStyleNonce={() => nonce}>
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>
  </MantineProvider>,
)
