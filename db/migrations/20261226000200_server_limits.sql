-- migrate:up

-- A model's own server is a third source of facts.
alter table kernel.model_fact
  drop constraint source_is_known,
  add constraint source_is_known check (source in ('operator', 'catalogue', 'server')),
  -- When the source is to be asked again. Null for the operator.
  add column stale_at timestamptz,
  -- The server drops part of a request that is too long, where others refuse it.
  add column truncates boolean not null default false;

-- migrate:down
delete from kernel.model_fact where source = 'server';
alter table kernel.model_fact
  drop column truncates cascade,
  drop column stale_at cascade,
  drop constraint source_is_known,
  add constraint source_is_known check (source in ('operator', 'catalogue'));
