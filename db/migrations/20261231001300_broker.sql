-- migrate:up

alter table kernel.server
  -- It answered only the handshake of the protocol's older versions, so it is started with that.
  add column is_legacy boolean not null default false,
  add column prompts jsonb not null default '[]';

-- Only a worker can reach a server, so a person's call of one of its prompts travels through here.
create unlogged table kernel.prompt_request (
  id uuid primary key default gen_random_uuid(),
  server text collate "C" not null,
  prompt text not null,
  arguments jsonb not null,
  folder text,
  requester_id integer not null,
  created_at timestamptz not null,
  is_claimed boolean not null default false,
  reply jsonb
);

-- migrate:down
drop table kernel.prompt_request cascade;
alter table kernel.server drop column is_legacy cascade, drop column prompts cascade;
