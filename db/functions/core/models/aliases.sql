create or replace view kj.aliases as
select a.name, kernel.model_name(a.backend_id, a.model) as model
from kernel.alias a;

comment on view kj.aliases is 'Short names for models. Whatever names one follows it when it is pointed elsewhere.';
