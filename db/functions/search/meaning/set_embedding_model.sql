create or replace function kj.set_embedding_model(model text, is_local boolean default false)
returns kj.index_status
language plpgsql security definer set search_path = ''
as $$
declare
  chosen_backend integer;
  chosen_model text := model;
begin
  perform kernel.actor();
  if model is not null and not is_local then
    select * into chosen_backend, chosen_model from kernel.find_real_model(model);
    if (select b.kind from kernel.backend b where b.id = chosen_backend) not in ('openai', 'responses') then
      raise '% is not on an OpenAI-compatible backend, so it cannot embed', to_json(model)
        using errcode = 'KJF06', hint = 'add one with `kj backend set NAME --kind openai`, or use a local model';
    end if;
  elsif model !~ '^([\w.-]+/[\w.-]+|/[^[:cntrl:]]+)$' or length(model) > 1000 then
    raise '% does not name a local model', to_json(left(model, 200))
      using errcode = 'KJF07', hint = 'give OWNER/NAME on Hugging Face, or the absolute path of a folder';
  end if;

  update kernel.meaning m set is_chosen = true, error = null, hint = null;
  update kernel.meaning m set backend_id = chosen_backend, model = chosen_model, embedder_id = null
  where (m.backend_id, m.model) is distinct from (chosen_backend, chosen_model);
  if found then
    update kernel.gist set centre = null where centre is not null;
  end if;
  perform pg_notify('kj_embed', 'chosen');
  return kj.index_status();
end $$;

comment on function kj.set_embedding_model is
  'Choose the model that search by meaning uses: BACKEND/MODEL, a local one, or null for none. A worker then embeds '
  'whatever that model has not.';
