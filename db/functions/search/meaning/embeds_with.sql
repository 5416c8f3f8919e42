create or replace function kernel.embeds_with(backend integer)
returns boolean
language sql stable
as $$ select exists (select from kernel.meaning m where m.backend_id = backend) $$;

comment on function kernel.embeds_with is 'Whether search by meaning uses a model of this backend.';
