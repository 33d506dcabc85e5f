import { Box, Image as Picture } from '@mantine/core'
import { type ReactNode, useEffect, useState } from 'react'
import { request } from '../api.js'
import type { Image } from '../pawl.js'
import { Problem } from './page.js'

/** An `img` cannot send the token, so the bytes are fetched for it. */
export function Attachment({ image: { hash } }: { image: Image }): ReactNode {
  const [address, setAddress] = useState<string>()
  const [error, setError] = useState<Error>()
  useEffect(() => {
    const loading = request(`/api/attachments/${encodeURIComponent(hash)}`).then(async (response) =>
      URL.createObjectURL(await response.blob()),
    )
    loading.then(setAddress, setError)
    return () => void loading.then(URL.revokeObjectURL, () => {})
  }, [hash])
  return (
    <Box p="xs">
      <Problem error={error} />
      {address && (
        <Picture src={address} alt="What the model was shown" w="auto" maw="100%" mah="24rem" fit="contain" />
      )}
    </Box>
  )
}
