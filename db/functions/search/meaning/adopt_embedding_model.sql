create or replace function kj.adopt_embedding_model(model text)
returns boolean
language plpgsql security definer set search_path = ''
as $$
begin
  if (select is_chosen from kernel.meaning) or not kernel.can_have_pgvector() then
    return false;
  end if;
  -- The lock keeps a first search from undoing a choice made at the same moment.
  perform from kernel.meaning where not is_chosen for no key update;
  if not found then
    return false;
  end if;
  perform kj.set_embedding_model(model, is_local => true);
  return true;
end $$;

comment on function kj.adopt_embedding_model is
  'If no one has chosen an embedding model, or chosen none, and pgvector can be had, choose this local one.';
