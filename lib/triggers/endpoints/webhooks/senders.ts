// The portal imports this file, so it must stay safe in a browser.

/** Each `scheme` of a binding, with what its sender calls the value to store as the secret. */
export const SENDERS = {
  discord: { title: "Discord", secret: "The application’s public key." },
  github: { title: "GitHub", secret: "The webhook’s secret." },
  gitlab: { title: "GitLab", secret: "The webhook’s secret token." },
  meta: { title: "Meta (WhatsApp, Facebook, Instagram)", secret: "The app secret." },
  paddle: { title: "Paddle", secret: "The notification destination’s secret key." },
  sendgrid: { title: "SendGrid", secret: "The event webhook’s verification key." },
  slack: { title: "Slack", secret: "The app’s signing secret." },
  stripe: { title: "Stripe", secret: "The signing secret, which starts with whsec_." },
  svix: { title: "Svix", secret: "The signing secret, which starts with whsec_." },
  telegram: { title: "Telegram", secret: "The secret_token that you gave to setWebhook." },
  twilio: { title: "Twilio", secret: "The account’s auth token." },
  zoom: { title: "Zoom", secret: "The app’s secret token." },
  standard: { title: "Standard Webhooks", secret: "A whsec_ secret, or a whpk_ public key." },
  hmac: { title: "Other HMAC", secret: "The key that the sender signs with." },
} as const;

export type SenderName = keyof typeof SENDERS;

export const SENDER_NAMES = Object.keys(SENDERS) as [SenderName, ...SenderName[]];
