-- migrate:up

-- A role is a context type, so this one can be cast, listed and cleared as any other. No context needs to be of it.
-- Its performer is not named transcriber, which someone may already be called.
insert into kernel.character (name, kind, created_at) values ('transcriber-of-speech', 'model', now())
on conflict do nothing;
insert into kernel.context_type (name, performer_id, takes_default_model)
select 'transcriber', id, false from kernel.character where name = 'transcriber-of-speech' and kind = 'model'
on conflict do nothing;

-- migrate:down
delete from kernel.cast where role = 'transcriber';
delete from kernel.context_type t
where t.name = 'transcriber' and not exists (select from kernel.context c where c.type = t.name);
