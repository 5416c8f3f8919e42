create or replace function kernel.embedder_name(m kernel.meaning)
returns text
language sql stable
as $$ select kernel.model_name(m.backend_id, m.model) $$;

comment on function kernel.embedder_name is 'The chosen embedding model, as BACKEND/MODEL or by its local name.';
