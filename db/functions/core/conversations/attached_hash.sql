create or replace function kernel.attached_hash(revision kernel.revision)
returns text
language sql immutable
as $$ select coalesce(revision.detail ->> 'image', revision.detail ->> 'hash') $$;

comment on function kernel.attached_hash is 'The stored object of a tool''s result or of a media block.';
