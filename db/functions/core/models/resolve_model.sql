create or replace function kernel.resolve_model(own_backend integer, own_model text, role text)
returns table (backend_id integer, model text, source text, alias text)
language plpgsql stable security definer set search_path = '' rows 1
as $$
#variable_conflict use_column
begin
  return query
  select coalesce(a.backend_id, chosen.backend_id), coalesce(a.model, chosen.model), chosen.source, a.name::text
  from (
    select 1 as rank, own_backend as backend_id, own_model as model, 'context' as source
    union all select 2, c.backend_id, c.model, 'cast' from kernel.cast c where c.role = resolve_model.role
    union all select 3, s.default_backend_id, s.default_model, 'default' from kernel.setting s
    where not exists (select from kernel.context_type t where t.name = resolve_model.role and not t.takes_default_model)
  ) chosen
  left join kernel.alias a on chosen.backend_id is null and a.name = chosen.model
  where chosen.model is not null
  order by chosen.rank limit 1;
end $$;

comment on function kernel.resolve_model is
  'Which model plays: the context''s own, else its role''s cast, else the default. No row if there is none.';

grant execute on function kernel.resolve_model to public;
